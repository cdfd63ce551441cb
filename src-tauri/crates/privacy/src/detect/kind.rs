//! The kinds of personal data that a label gives away.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Person,
    Address,
    Phone,
    BirthDate,
    NationalId,
    Passport,
    DrivingLicence,
    BankAccount,
    Card,
    Iban,
}

impl Kind {
    /// The name of its detector.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Person => "person",
            Self::Address => "address",
            Self::Phone => "phone",
            Self::BirthDate => "birth_date",
            Self::NationalId => "national_id",
            Self::Passport => "passport",
            Self::DrivingLicence => "driving_licence",
            Self::BankAccount => "bank_account",
            Self::Card => "card",
            Self::Iban => "iban",
        }
    }
}

/// Personal data in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Detail {
    pub range: Range<usize>,
    pub kind: Kind,
    /// Its copies need looking for.
    pub spreads: bool,
}
