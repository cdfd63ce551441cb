//! The agents of a fictional shop for outdoor gear. Every person, address and number here is made up.

pub mod asking;
pub mod catalogue;
pub mod freight;
pub mod helpdesk;
pub mod invoices;
pub mod operations;
pub mod refunds;
pub mod research;
pub mod trade;

use serde_json::json;

use super::run::Run;

struct Customer {
    name: &'static str,
    email: String,
    phone: String,
    address: String,
    card: &'static str,
    id: String,
    region: &'static str,
}

impl Customer {
    /// The same person always has the same details, so fingerprints recur across runs.
    fn pick(run: &mut Run) -> Self {
        #[rustfmt::skip]
        const NAMES: [&str; 14] = [
            "Amara Lindqvist", "Tomas Oyelaran", "Priya Castellan", "Jonas Whitlow", "Mei Harrowgate", "Luca Brennholt",
            "Noor Vandersteel", "Felix Adeyemi", "Hana Moravec", "Diego Thornquist", "Sigrid Okonkwo", "Yusuf Dalgaard",
            "Clara Nakashima", "Ruben Achterberg",
        ];
        // The numbers that card networks publish for testing.
        const CARDS: [&str; 3] = ["4242 4242 4242 4242", "5555 5555 5555 4444", "4012 8888 8888 1881"];
        let index = run.rng.usize(..NAMES.len());
        let name = NAMES[index];
        Self {
            name,
            email: format!("{}@example.com", name.to_lowercase().replace(' ', ".")),
            phone: format!("+44 7700 900{}", 100 + index * 37),
            address: format!("{} Alder Walk, Exampleton", 3 + index * 7),
            card: CARDS[index % CARDS.len()],
            id: format!("cust-{}", 1040 + index * 13),
            region: ["north", "south", "west"][index % 3],
        }
    }

    /// Makes this customer the run's user.
    fn sign_in(&self, run: &mut Run, tag: &str) {
        (run.doc.user_id, run.doc.tags) = (Some(self.id.clone()), vec![tag.into()]);
        run.doc.metadata = Some(json!({"region": self.region}));
    }
}

/// Names, with prices in cents.
const PRODUCTS: [(&str, u32); 8] = [
    ("Ridge 2 tent", 28_900),
    ("Fjell rain shell", 17_950),
    ("Ember stove", 6490),
    ("Tarn 40 backpack", 13_900),
    ("Lumen head torch", 3450),
    ("Drift sleeping bag", 21_900),
    ("Scree trail shoes", 11_995),
    ("Brook water filter", 4250),
];

fn euros(cents: u32) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

const GATEWAY_DOWN: &str = "503 Service Unavailable from payments.example.com: no healthy upstream";
