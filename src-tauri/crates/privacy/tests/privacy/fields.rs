//! Personal data that its field gives away.

use serde_json::{Value, json};

use crate::support::{Vault, assert_masks};

/// Each record, and what is left of it. The names are in no list.
fn records() -> Vec<(Value, Value)> {
    let under = |key: &str, value: &str, kind: &str| (json!({key: value}), json!({key: format!("<{kind}>")}));
    vec![
        under("first_name", "Qiv", "person"),
        under("customerName", "qivu zorbek", "person"),
        under("fullName", "Qivu Zorbek", "person"),
        under("nombre_completo", "Qivu Zorbek", "person"),
        under("user.full_name", "Qivu Zorbek", "person"),
        under("mlflow.traceTag.full_name", "Maria Zorbek", "person"),
        under("mlflow.traceTag.account_number", "31926819", "bank_account"),
        under("Kundenname", "Zorbek, Qivu", "person"),
        under("nom_du_client", "Qivu d'Zorbek", "person"),
        under("patient", "Qivu Zörbek", "person"),
        under("Фамилия", "Зорбек", "person"),
        under("customerPhone", "5550123", "phone"),
        under("phone-number-2", "555 0123 ext. 4", "phone"),
        under("numéro de téléphone", "01.99.00.12.34", "phone"),
        under("DOB", "03/04/85", "birth_date"),
        under("fecha_de_nacimiento", "4 de marzo de 1985", "birth_date"),
        under("ssn", "000000001", "national_id"),
        under("Steuer-ID", "12345678901", "national_id"),
        under("passportNo", "X1234567", "passport"),
        under("drivers_license", "ZORBE753116QV9IJ", "driving_licence"),
        under("account_number", "31926819", "bank_account"),
        under("shipping_address", "Zorbek Hollow 4, Qivuton", "address"),
        under("Straße", "Zorbekhof", "address"),
        (json!({"name": "Qivu Zorbek", "email": "q@example.com"}), json!({"name": "<person>", "email": "<email>"})),
        (json!({"name": "Qivu Sales", "dob": "1985-03-04"}), json!({"name": "<person>", "dob": "<birth_date>"})),
        (json!({"guests": [{"name": "Qivu", "room": 12}]}), json!({"guests": [{"name": "<person>", "room": 12}]})),
        (
            json!({"name": {"given": ["Qivu"], "family": "Zorbek", "use": "official"}}),
            json!({"name": {"given": ["<person>"], "family": "<person>", "use": "official"}}),
        ),
        (
            json!({"address": {"line1": "4 Zorbek Hollow", "city": "Qivuton", "zip": "0471", "country": "US", "type": "home"}}),
            json!({"address": {"line1": "<address>", "city": "<address>", "zip": "<address>", "country": "US", "type": "home"}}),
        ),
        (
            json!({"phones": [{"type": "home", "number": "5550123"}], "fax": ["5550124"]}),
            json!({"phones": [{"type": "home", "number": "<phone>"}], "fax": ["<phone>"]}),
        ),
        (
            json!({"columns": ["id", "surname"], "rows": [[7, "Zorbek"], [8, "Vuq"]]}),
            json!({"columns": ["id", "surname"], "rows": [[7, "<person>"], [8, "<person>"]]}),
        ),
        (json!([["surname", "plan"], ["Zorbek", "Gold"]]), json!([["surname", "plan"], ["<person>", "Gold"]])),
        (json!([{"key": "last_name", "value": "Zorbek"}]), json!([{"key": "last_name", "value": "<person>"}])),
    ]
}

fn harmless() -> Value {
    json!([
        {"name": "lookup_order", "arguments": {"order_id": "044 555 01 23"}},
        {"agent": {"name": "Maria Keller"}, "tool_name": "Send Email", "model": {"name": "Claude Sonnet"}},
        {"name": "Harvey Wallbanger", "sku": "B-2"},
        {"name": "Victoria Sponge", "price": 4.5, "sku": "A-1"},
        {"file": {"name": "Notes"}, "filename": "Report", "full_name": "shop/stock", "clientInfo": {"name": "Acme Desktop"}},
        {"ip_address": "10.0.0.8", "server.address": "db.example.com", "address": "0x7f3a9c1e5b20", "mac_address": "00:1a:2b:3c:4d:5e"},
        {"product": "Billy bookcase", "recipient": "All Staff", "delivery": {"name": "Express Shipping"}},
        {"license": "Apache-2.0", "account": "48213377", "account_id": "48213377", "city": "Bern", "state": "open"},
        {"properties": {
            "first_name": {"type": "string", "title": "First Name", "description": "Given Name"},
            "address": {"type": "object", "required": ["street"], "properties": {"street": {"type": "string", "maxLength": 100}}},
        }},
        {"first_name": "", "last_name": null, "phone": false, "surname": "N/A", "dob": "YYYY-MM-DD", "ssn": "***-**-****"},
        {"first_name": "{{first_name}}", "last_name": ["This field is required."], "street": "string", "mobile": true},
        {"user.name": "root", "author": "stock_desk", "microphone": "1234567", "phone_id": "1234567", "sin": 0.8414709},
    ])
}

fn masked(input: &Value) -> Value {
    Vault::new().mask(json!({"input": {"data": input}})).kinds()["input"]["data"].clone()
}

#[test]
fn a_field_gives_its_value_away_in_a_payload_and_in_json_text_at_any_depth() {
    for (record, wanted) in records() {
        assert_eq!(masked(&record), wanted);
        let (mut text, mut left) = (record, wanted);
        for _ in 0..3 {
            (text, left) = (json!({"content": text.to_string()}), json!({"content": left.to_string()}));
            assert_eq!(masked(&text), left);
        }
    }
}

#[test]
fn things_schemas_and_placeholders_stay() {
    for record in harmless().as_array().unwrap() {
        assert_eq!(&masked(record), record);
        assert_eq!(masked(&json!(record.to_string())), record.to_string());
    }
}

#[test]
fn a_number_is_masked_and_json_text_stays_json() {
    let record = json!({"phone": 4155550123u64, "fax": [5550124, 5550125], "dob": {"year": 1985, "month": 3}, "n": 3});
    let wanted = json!({
        "phone": "<phone>", "fax": ["<phone>", "<phone>"], "dob": {"year": "<birth_date>", "month": "<birth_date>"}, "n": 3,
    });
    assert_eq!(masked(&record), wanted);
    let twice = |value: &Value| json!(json!({"content": value.to_string()}).to_string());
    assert_eq!(masked(&json!(record.to_string())), wanted.to_string());
    assert_eq!(masked(&twice(&record)), twice(&wanted));
}

#[test]
fn a_value_that_its_field_gave_away_is_masked_elsewhere() {
    let kinds = Vault::new()
        .mask(json!({
            "conclusion": "Told Zorbek about 5550123.",
            "steps": [{"id": "a", "output": "{\"phone\": \"5550123\"}", "attributes": {"user.last_name": "Zorbek"}}],
        }))
        .kinds();
    assert_eq!(kinds["conclusion"], "Told <person> about <phone>.");
}

#[test]
fn the_small_numbers_of_an_address_or_a_date_do_not_spread() {
    let record = json!({"address": {"zip": "1024", "house_number": "2048"}, "dob": {"year": 1985}});
    for input in [json!(record.to_string()), record] {
        let kinds = Vault::new().mask(json!({"input": input, "output": "1024 by 2048 since 1985"})).kinds();
        assert_eq!(kinds["output"], "1024 by 2048 since 1985");
        assert!(!kinds["input"].to_string().contains(|c: char| c.is_ascii_digit()));
    }
}

#[test]
fn fields_are_read_in_other_notations() {
    assert_masks(&[
        r"{'customer': {'name': '⟦person|Qivu O\'Zorbek⟧', 'tier': 'gold'}}",
        "Customer(id=7, name='⟦person|Qivu Zorbek⟧', address=Address(street='⟦address|Zorbekhof⟧', city='⟦address|Qivuton⟧'))",
        "Name: ⟦person|Qivu van Zorbek⟧\nAge: 41\nAddress: ⟦address|4 Zorbek Hollow, Qivuton⟧\nOrder: 4471",
        "Surname: ⟦person|Zorbek⟧, Date of birth: ⟦birth_date|4 March 1985⟧, Phone: ⟦phone|555 0123⟧. Thanks",
        "- **First name:** ⟦person|Qivu⟧\n- **Status:** Open",
        "customer:\n  name: ⟦person|Qivu⟧\nplan:\n  name: Gold Plus",
        "level=info last_name=⟦person|Zorbek⟧ phone=⟦phone|5550123⟧ took=12ms",
        "GET /find?first_name=⟦person|Qivu⟧&surname=⟦person|Z%C3%B6rbek⟧&dob=⟦birth_date|1985-03-04⟧&page=2",
        "<customer><name>⟦person|Qivu⟧</name><tel>⟦phone|5550123⟧</tel></customer><tool><name>Find Order</name></tool>",
        "<patient name=\"⟦person|Qivu⟧\" ward=\"B\"/>",
        "id,name,dob,street\n7,\"⟦person|Zorbek, Qivu⟧\",⟦birth_date|1985-03-04⟧,⟦address|Zorbekhof 4⟧\n8,⟦person|Vuq⟧,,\nDone.",
        "| Order | Last name | Phone |\n|---|---|---|\n| 4471 | ⟦person|Zorbek⟧ | ⟦phone|5550123⟧ |",
        "| Field | Value |\n| --- | --- |\n| Surname | ⟦person|Zorbek⟧ |\n| Plan | Gold |",
        r#"{"csv": "surname;plan\n⟦person|Zorbek⟧;gold", "rows": 1}"#,
        r#"{"last_name": "⟦person|Zorb⟧"#,
        "INSERT INTO people (id, surname, street) VALUES (7, '⟦person|Zorbek⟧', '⟦address|Zorbekhof (rear), 4⟧');",
        "pub struct Login { pub holder: Holder, pub first_name: FirstName, street: Street }",
        "def greet(first_name: str, phone: Optional[str] = None, address: Address = None):",
        "first_name = user.first_name; last_name = Column(String)",
        "steps:\n  - name: Build And Test",
        "Customer: Hello there, my parcel is late\nAgent: Sorry To Hear",
        "sku,name,price\nA-1,Trail Bike,499",
    ]);
}
