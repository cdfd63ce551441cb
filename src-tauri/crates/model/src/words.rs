//! The closed vocabularies, each with one spelling in JSON, SQL and queries.

/// An enum that is written as one word.
pub trait Word: Copy + 'static {
    const ALL: &'static [Self];

    fn as_str(self) -> &'static str;

    /// Ignores letter case and separators, so `Awaiting Approval` is `awaiting_approval`.
    fn parse(text: &str) -> Option<Self> {
        fn letters(text: &str) -> impl Iterator<Item = char> {
            text.chars().filter(|c| !matches!(c, '_' | '-') && !c.is_whitespace()).map(|c| c.to_ascii_lowercase())
        }
        let exact = Self::ALL.iter().find(|word| word.as_str() == text);
        exact.or_else(|| Self::ALL.iter().find(|word| letters(word.as_str()).eq(letters(text)))).copied()
    }

    /// Every spelling, for error messages.
    fn choices() -> String {
        Self::ALL.iter().map(|word| word.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// Declares an enum that is a [`Word`].
#[macro_export]
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $text:literal,)+ }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema, ts_rs::TS)]
        $(#[$meta])*
        pub enum $name { $($(#[$inner])* #[serde(rename = $text)] $variant,)+ }

        impl $crate::Word for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::Word::as_str(*self))
            }
        }
    };
}

words! {
    #[derive(Default)]
    Status {
        Queued = "queued",
        Running = "running",
        /// A question waits for a person.
        InteropPending = "interop_pending",
        AwaitingApproval = "awaiting_approval",
        /// On sub-tasks or a timer.
        Waiting = "waiting",
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
        /// Its end never arrived.
        Incomplete = "incomplete",
        #[default]
        Unknown = "unknown",
    }
}

impl Status {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }

    /// Waiting for a person.
    pub fn is_parked(self) -> bool {
        matches!(self, Self::InteropPending | Self::AwaitingApproval)
    }
}

words! {
    #[derive(Default)]
    StepKind {
        Agent = "agent",
        Model = "model",
        Tool = "tool",
        Phase = "phase",
        Transfer = "transfer",
        Delegation = "delegation",
        Human = "human",
        Retrieval = "retrieval",
        Guardrail = "guardrail",
        #[default]
        Other = "other",
    }
}

words! {
    Risk {
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

words! {
    /// What the agent could receive at one path of its input.
    Treatment {
        Raw = "raw",
        Pseudonymized = "pseudonymized",
        Forbidden = "forbidden",
    }
}

words! {
    /// A run's treatments in one word.
    Visibility {
        RawAccess = "raw_access",
        Restricted = "restricted",
        Mixed = "mixed",
    }
}

words! {
    /// Who may read a protected value. `secret` is the stricter.
    Class {
        Sensitive = "sensitive",
        Secret = "secret",
    }
}

impl Class {
    /// The least role that may reveal it.
    pub fn needs(self) -> Role {
        match self {
            Self::Sensitive => Role::Investigator,
            Self::Secret => Role::Admin,
        }
    }
}

words! {
    /// Each role may do all that the ones before it may.
    Role {
        Operator = "operator",
        Investigator = "investigator",
        Admin = "admin",
    }
}

words! {
    Level {
        Info = "info",
        Warning = "warning",
        Error = "error",
    }
}

words! {
    /// What identifies an execution.
    #[derive(Default)]
    IdKind {
        /// Its source's name together with that source's id.
        #[default]
        Source = "source",
        /// An OpenTelemetry trace id alone. Everything but the steps is then derived from the steps.
        Trace = "trace",
    }
}
