//! `watchdesk://` links. One only names something to show, so it can decide nothing.

use std::fmt;
use std::str::FromStr;

use crate::problem::ProblemId;
use crate::request::RequestId;
use crate::{ExecutionId, marked};

const SCHEME: &str = "watchdesk://";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    Executions,
    Execution(ExecutionId),
    Problems,
    Problem(ProblemId),
    Sources,
    /// A saved view, by a hash of its name.
    View(ExecutionId),
    Inbox,
    Request {
        /// Holds only on the machine that wrote the link, since it derives from a keyed digest.
        id: RequestId,
        /// By these two, another machine finds its own card for the request.
        ask: Option<RequestId>,
        execution: Option<ExecutionId>,
    },
}

impl Link {
    pub fn to_view(name: &str) -> Self {
        Self::View(ExecutionId::of("view", name))
    }

    /// The same place below a server's address.
    pub fn path(&self) -> String {
        match self {
            Self::Request { id, .. } => format!("/inbox/{id}"),
            Self::View(id) => format!("/executions?saved={id}"),
            _ => self.to_string().replacen(SCHEME, "/", 1),
        }
    }
}

/// Names a request by its key at the source, the same on every machine.
pub fn ask_id(key: &str) -> RequestId {
    RequestId::of_request(&["link", &marked::render_with(key, |mask| mask.kind.clone())])
}

#[derive(Debug, thiserror::Error)]
#[error("this is not a link to an execution, a problem or a request, such as watchdesk://executions/0123456789abcdef")]
pub struct LinkError;

impl FromStr for Link {
    type Err = LinkError;

    /// Ignores parameters that it does not know, which a later version may write.
    fn from_str(text: &str) -> Result<Self, LinkError> {
        let text = text.trim().to_ascii_lowercase();
        let rest = text.strip_prefix(SCHEME).ok_or(LinkError)?;
        let (path, parameters) = rest.split_once('?').unwrap_or((rest, ""));
        let id = |text| ExecutionId::parse(text).ok_or(LinkError);
        let parameter = |name| parameters.split('&').find_map(|pair| pair.strip_prefix(name)).map(id).transpose();
        Ok(match path.trim_end_matches('/').split('/').collect::<Vec<_>>()[..] {
            ["executions"] => Self::Executions,
            ["executions", execution] => Self::Execution(id(execution)?),
            ["problems"] => Self::Problems,
            ["problems", problem] => Self::Problem(id(problem)?),
            ["sources"] => Self::Sources,
            ["views", view] => Self::View(id(view)?),
            ["inbox"] => Self::Inbox,
            ["inbox", request] => {
                Self::Request { id: id(request)?, ask: parameter("ask=")?, execution: parameter("execution=")? }
            }
            _ => return Err(LinkError),
        })
    }
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Executions => write!(f, "{SCHEME}executions"),
            Self::Execution(id) => write!(f, "{SCHEME}executions/{id}"),
            Self::Problems => write!(f, "{SCHEME}problems"),
            Self::Problem(id) => write!(f, "{SCHEME}problems/{id}"),
            Self::Sources => write!(f, "{SCHEME}sources"),
            Self::View(id) => write!(f, "{SCHEME}views/{id}"),
            Self::Inbox => write!(f, "{SCHEME}inbox"),
            Self::Request { id, ask, execution } => {
                write!(f, "{SCHEME}inbox/{id}")?;
                let known = [("ask", ask), ("execution", execution)];
                let known = known.into_iter().filter_map(|(name, id)| Some((name, id.as_ref()?)));
                known.zip(['?', '&']).try_for_each(|((name, id), sign)| write!(f, "{sign}{name}={id}"))
            }
        }
    }
}
