use serde::Serialize;
use ts_rs::TS;

/// How to ask for an answer that fits a JSON Schema.
#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Form {
    Drawn {
        root: Box<FormField>,
    },
    /// The answer has to be written as JSON.
    Undrawable {
        reason: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct FormField {
    /// Its key in the answer, in plain text. Empty at the top and for the items of a list.
    pub key: String,
    /// The schema's title, or else the key.
    pub title: String,
    pub description: Option<String>,
    /// The format and the limits, in words.
    pub expects: Option<String>,
    pub required: bool,
    pub nullable: bool,
    pub default: Option<FormValue>,
    pub control: Control,
    pub suggestions: Vec<Suggestion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Control {
    Text { long: bool },
    Password,
    Number { integer: bool, password: bool },
    Boolean,
    One { options: Vec<FormValue> },
    Several { options: Vec<FormValue>, most: Option<u32> },
    Object { fields: Vec<FormField> },
    List { item: Box<FormField>, most: Option<u32> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct FormValue {
    /// What goes into the answer: JSON in plain text, so that numbers keep their digits, with labels for masks.
    pub json: String,
    pub label: String,
}

/// A value from the same run. It only fills the form.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Suggestion {
    pub value: FormValue,
    /// The step's name, or null for the run and the question themselves.
    pub step: Option<String>,
    /// A JSON Pointer into that step or run, such as `/output/order/id`.
    pub path: String,
}
