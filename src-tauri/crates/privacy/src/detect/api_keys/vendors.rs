//! How the keys of common vendors start.

/// What follows a prefix.
#[derive(Debug, Clone, Copy)]
pub enum Tail {
    /// At least so many letters, digits, dashes and underscores.
    Any(usize),
    /// Likewise, with dots between them.
    Dotted(usize),
    Hex(usize),
    Capitals(usize),
}

pub struct Vendor {
    pub name: &'static str,
    pub prefixes: &'static [&'static str],
    pub tail: Tail,
}

impl Vendor {
    /// A made-up key for each prefix. They are put together here so that no scanner finds one in the source.
    pub fn samples(&self) -> impl Iterator<Item = String> {
        let (filler, length) = match self.tail {
            Any(length) | Dotted(length) => ("FAKE0a1b", length),
            Hex(length) => ("0a1b", length),
            Capitals(length) => ("FAKE0", length),
        };
        self.prefixes.iter().map(move |prefix| prefix.chars().chain(filler.chars().cycle().take(length)).collect())
    }
}

use Tail::*;

const fn vendor(name: &'static str, prefixes: &'static [&'static str], tail: Tail) -> Vendor {
    Vendor { name, prefixes, tail }
}

pub static VENDORS: &[Vendor] = &[
    vendor("OpenAI, Anthropic, Stripe and many others", &["sk-", "sk_", "rk-", "rk_"], Any(16)),
    vendor("1Password", &["ops_eyJ"], Any(40)),
    vendor("age", &["AGE-SECRET-KEY-1"], Any(40)),
    vendor("Alibaba Cloud", &["LTAI"], Any(16)),
    vendor("Apify", &["apify_api_"], Any(20)),
    vendor("Atlassian", &["ATATT3", "ATCTT3", "ATBB"], Any(24)),
    vendor("AWS", &["AKIA", "ASIA"], Capitals(16)),
    vendor("AWS Bedrock", &["ABSK", "bedrock-api-key-"], Any(40)),
    vendor("Brevo", &["xkeysib-", "xsmtpsib-"], Any(20)),
    vendor("Buildkite", &["bkua_"], Any(20)),
    vendor("Cerebras", &["csk-"], Any(20)),
    vendor("CircleCI", &["CCIPAT_", "CCIPRJ_"], Any(20)),
    vendor("Databricks", &["dapi"], Hex(32)),
    vendor("DigitalOcean", &["dop_v1_", "doo_v1_", "dor_v1_"], Any(20)),
    vendor("Docker", &["dckr_pat_", "dckr_oat_"], Any(20)),
    vendor("Doppler", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Dotted(20)),
    vendor("Dropbox", &["sl."], Dotted(100)),
    vendor("E2B", &["e2b_"], Hex(40)),
    vendor("Figma", &["figd_"], Any(20)),
    vendor("Firecrawl", &["fc-"], Hex(32)),
    vendor("Fireworks", &["fw_"], Any(20)),
    vendor("Fly.io", &["fo1_", "fm2_"], Any(30)),
    vendor("GitHub", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Any(20)),
    vendor("GitLab", &["glpat-", "glrt-", "gldt-", "glptt-", "gloas-"], Dotted(20)),
    vendor("Google", &["AIza", "GOCSPX-"], Any(24)),
    vendor("Google OAuth", &["ya29."], Dotted(20)),
    vendor("Grafana", &["glsa_", "glc_"], Any(20)),
    vendor("Groq", &["gsk_"], Any(20)),
    vendor("HashiCorp Vault", &["hvs.", "hvb."], Any(20)),
    vendor("Heroku", &["HRKU-"], Any(20)),
    vendor("HubSpot", &["pat-na1-", "pat-na2-", "pat-eu1-"], Any(20)),
    vendor("Hugging Face", &["hf_"], Any(20)),
    vendor("Jina", &["jina_"], Any(30)),
    vendor("LangSmith", &["lsv2_", "ls__"], Any(20)),
    vendor("Linear", &["lin_api_", "lin_oauth_"], Any(20)),
    vendor("LlamaCloud", &["llx-"], Any(20)),
    vendor("Logfire", &["pylf_"], Any(20)),
    vendor("Mailgun", &["key-"], Hex(32)),
    vendor("Mapbox", &["sk.eyJ"], Dotted(20)),
    vendor("Meta", &["EAAB", "EAAC", "EAAD", "EAAG"], Any(80)),
    vendor("Neon", &["napi_", "npg_"], Any(12)),
    vendor("Netlify", &["nfp_"], Any(20)),
    vendor("New Relic", &["NRAK-", "NRII-"], Any(20)),
    vendor("Notion", &["ntn_", "secret_"], Any(30)),
    vendor("npm", &["npm_"], Any(20)),
    vendor("NVIDIA", &["nvapi-"], Any(20)),
    vendor("Perplexity", &["pplx-"], Any(20)),
    vendor("Pinecone", &["pcsk_"], Any(20)),
    vendor("PlanetScale", &["pscale_tkn_", "pscale_pw_"], Any(20)),
    vendor("PostHog", &["phx_"], Any(20)),
    vendor("Postman", &["PMAK-"], Any(20)),
    vendor("Pulumi", &["pul-"], Hex(40)),
    vendor("PyPI", &["pypi-"], Any(20)),
    vendor("Render", &["rnd_"], Any(20)),
    vendor("Replicate", &["r8_"], Any(20)),
    vendor("Resend", &["re_"], Any(30)),
    vendor("RubyGems", &["rubygems_"], Any(20)),
    vendor("RunPod", &["rpa_"], Any(20)),
    vendor("SendGrid", &["SG."], Dotted(32)),
    vendor("Sentry", &["sntrys_", "sntryu_"], Any(20)),
    vendor("Shopify", &["shpat_", "shpca_", "shppa_", "shpss_"], Any(20)),
    vendor("Slack", &["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], Any(20)),
    vendor("SonarQube", &["sqp_", "squ_", "sqa_"], Any(20)),
    vendor("Square", &["sq0atp-", "sq0csp-"], Any(20)),
    vendor("Stripe and Svix webhooks", &["whsec_"], Any(20)),
    vendor("Supabase", &["sbp_", "sb_secret_"], Any(20)),
    vendor("Tailscale", &["tskey-"], Any(20)),
    vendor("Tavily", &["tvly-"], Any(20)),
    vendor("Together", &["tgp_v1_"], Any(20)),
    vendor("Twilio", &["SK"], Hex(32)),
    vendor("Vercel", &["vck_", "vcp_", "vercel_blob_rw_"], Any(20)),
    vendor("Voyage", &["pa-"], Any(40)),
    vendor("Watchdesk", &["wdsk_"], Hex(64)),
    vendor("xAI", &["xai-"], Any(20)),
];
