//! Numbers and dates in prose.

use crate::support::assert_masks;

#[test]
fn phone_numbers_are_found_in_national_form() {
    assert_masks(&[
        "Try ⟦phone|(415) 555-0123⟧, ⟦phone|415.555.0124⟧ or ⟦phone|1-415-555-0125 ext. 12⟧.",
        "Leave it with ⟦phone|001-415-555-0123x4471⟧ or ⟦phone|+1-415-555-0123x12⟧",
        "Frau K., ⟦phone|030/5550 1299⟧, ⟦phone|044 555 01 23⟧, ⟦phone|01 99 00 12 34⟧, ⟦phone|07700 900123⟧",
        "Es el ⟦phone|612 34 56 78⟧ o el ⟦phone|(11) 91234-5678⟧",
        "Call me back on ⟦phone|4155550123⟧ or ⟦phone|555-0124⟧",
        "Mit telefonnummer er ⟦phone|20 12 34 56⟧.",
        "Change the phone number on my order to ⟦phone|415-555-0123⟧",
        "⟦phone|5550 1234⟧ is my mobile",
        "Dial ⟦phone|+44 7700 900456⟧ 24 hours a day, or ⟦phone|(+34) 600 555 012⟧",
    ]);
}

#[test]
fn a_date_is_masked_when_it_is_a_birth_s() {
    assert_masks(&[
        "I was born on ⟦birth_date|March 4th, 1985⟧ and joined on 3 June 2020.",
        "DOB ⟦birth_date|04/03/85⟧, seen 05/06/24",
        "Her date of birth is the ⟦birth_date|twenty-first of May 1985⟧.",
        "geb. ⟦birth_date|4. März 1985⟧; née le ⟦birth_date|1er août 1985⟧; nacido en Lugo el ⟦birth_date|4 de marzo de 1985⟧",
        "birthday ⟦birth_date|19850304⟧, d.o.b. ⟦birth_date|04-Mar-1985⟧, 生年月日 ⟦birth_date|1985年3月4日⟧",
        "The birthday present was ordered on 3 March 2026.",
    ]);
}

#[test]
fn national_ids_are_found_by_their_shape() {
    for id in [
        "219-09-9999",
        "912-70-1234",
        "QQ 12 34 56 C",
        "943 476 5919",
        "86095742719",
        "756.9217.0769.85",
        "2 69 05 49 588 157 80",
        "85.07.30-033.28",
        "12345678Z",
        "X1234567L",
        "RSSMRA85T10A562S",
        "44051401359",
        "811228-9874",
        "131052-308T",
    ] {
        assert_masks(&[&format!("We have ⟦national_id|{id}⟧ on file.")]);
    }
}

#[test]
fn a_label_marks_an_id_even_with_a_wrong_check_digit() {
    assert_masks(&[
        "My social security number, as you asked, is ⟦national_id|219099999⟧.",
        "Mi DNI es ⟦national_id|12345678A⟧ y mijn BSN is ⟦national_id|111222334⟧",
        "Meine Steuernummer lautet ⟦national_id|21/815/08150⟧",
        "What is your tax ID? It is ⟦national_id|12-3456789⟧",
        "Passport no. ⟦passport|AB 1234567⟧, driver's license #⟦driving_licence|D123-456-78-901-0⟧",
        "Sort code ⟦bank_account|20-10-15⟧, account number ⟦bank_account|31926819⟧",
        "Kartennummer ⟦card|4111 1111 1111 1112⟧",
    ]);
}

#[test]
fn cards_of_every_length_are_found() {
    for card in [
        "501800000009",
        "6759 0000 0000",
        "4222222222222",
        "3056 930902 5904",
        "180000000000002",
        "3530 1113 3330 0000",
        "62000000000000000",
        "676200000000000005",
        "4111 1111 1111 1111 003",
    ] {
        assert_masks(&[&format!("Please use ⟦card|{card}⟧ instead.")]);
    }
}

#[test]
fn an_iban_is_found_however_it_is_spaced_and_in_any_country() {
    assert_masks(&[
        "⟦iban|de89 37040044 0532013000⟧, IBAN⟦iban|DK5000400440116243⟧, ⟦iban|DE89 3704 0044\n0532 0130 00⟧",
        "iban: ⟦iban|CH93 0076 2011 6238 5295 7⟧ CHF 120, then ⟦iban|MA64011519000001205000534921⟧",
    ]);
}

#[test]
fn other_figures_stay() {
    assert_masks(&[
        "Order 415-555-0123, invoice no. 0445550123, ticket #219-09-9999, ORD-415-555-0123",
        "The tool call 12345678 reached 1000000 tokens at 1773133204, on 2026-03-10 09:00:04.",
        "Revenue rose by 612 345 678 EUR, from $4155550123 to +15000000 rows.",
        "Call 10.0.12.7 or 192.168.100.200 with version 1.22.333.4444 and pi 3.14159265.",
        "My phone cost 1299.99 and was made in 2019-2021.",
        "Orders 415-555-0123 and 415-555-0124 ship from 08.00-17.00",
        "customer id 48213377, user ID: 219099999, account 48213377",
        "sizes 128 256 512 1024, scores 10 20 30 40",
    ]);
}
