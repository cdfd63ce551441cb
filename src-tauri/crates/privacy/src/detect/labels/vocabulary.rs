//! The words that label personal data, and those that label something else.
//!
//! Phrases are written without accents. A space in one stands for any separator or none, so `first name` is also
//! `firstName`, `FIRST_NAME` and `firstname`. Known words join by themselves: `kunden` and `name` give `Kundenname`.

/// What a phrase can mean. One phrase may have several meanings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Phone,
    Birth,
    NationalId,
    Passport,
    Licence,
    Bank,
    Card,
    /// Has its meaning only in a sentence, not as a key.
    InProse,
    /// Has its meaning in a sentence only in capitals.
    Acronym,
    /// Has its meaning only with a [`Term::Number`], or among a person's other details.
    Vague,
    /// Can only be a person's name.
    PersonName,
    /// Anything's name.
    Name,
    /// Part of a name, when it stands under one.
    NamePart,
    /// Somebody.
    Person,
    /// Somebody, or a program or a company.
    Party,
    Address,
    Street,
    Postcode,
    /// Part of an address when the rest stands beside it.
    Town,
    /// Likewise, but too common a value to look for its copies.
    AddressPart,
    HouseNumber,
    DatePart,
    /// Which of several addresses or numbers.
    Purpose,
    /// Only people have one.
    Trait,
    /// Has a name and is no person.
    Thing,
    /// Only things have one.
    ThingTrait,
    /// Things have one more often than people do.
    ThingHint,
    /// As a key, it stands over the thing's name.
    NamedThing,
    /// Its name often holds a person's.
    Goods,

    /// Labels a number that is nobody's personal data.
    Figure,
    Id,
    /// Follows a quantity.
    Unit,
    /// Adds nothing to the label before it.
    Number,
    /// Says what the `value` beside it is.
    Caption,
    Value,
    /// Holds the fields of whatever it stands under.
    Wrapper,
    /// Describes a field, and holds no part of its value.
    Meta,
    /// As in "name of customer".
    Of,
    /// May stand between a label and its value.
    Filler,
    Month,
    /// Stands where a value is missing.
    Placeholder,
    /// Shows that a name is a company's or a program's.
    Organisation,
}

use Term::*;

pub const PHRASES: &[(&[Term], &str)] = &[
    (
        &[Phone],
        "phone, phones, telephone, telephones, tel, mobile, mobiles, mob, cell, cell phone, mobile phone, land line, fax, \
         telefax, msisdn, whats app, e164, caller id, contact number, contact no, call back number, from number, \
         to number, home number, work number, office number, direct line, telefon, telefone, telefono, telefonos, \
         telefoon, telefonu, telefonni cislo, telefonszam, telefonnummer, telefonnumret, tlf, telf, tfno, tlfn, handy, \
         mobil, mobil telefon, fest netz, ruf nummer, durchwahl, natel, portable, gsm, movil, celular, cellulare, \
         telemovel, mobiel, mobiele, komorka, komorkowy, puhelin, puhelinnumero, puh, recapito telefonico, \
         numero de contacto, телефон, телефона, телефону, тел, мобильный, τηλεφωνο, τηλ, κινητο, 电话, 手机, 電話, 電話番号",
    ),
    (
        &[Phone, InProse],
        "call, calls, called, calling, caller, callback, cb, ring, rang, phoned, dial, dialed, dialled, text, texted, texts, sms, \
         reach, reached, reachable, contact, contacted, voicemail, hotline, helpline, my number, his number, her number, \
         their number, your number, our number, new number, old number, this number, best number, other number, \
         wrong number, hold of me, message me, messages, answering, ph, anrufen, anruf, rufen, ruf, ruckruf, zuruckrufen, erreichen, \
         erreichbar, meine nummer, neue nummer, appeler, appelez, appelle, rappeler, rappelez, joindre, joignable, \
         contacter, contactez, mon numero, llamar, llamame, llame, llamen, llamarme, llameme, llamenme, contactar, \
         mi numero, chiamare, chiamami, chiamatemi, chiamarmi, richiamare, contattare, contattarmi, mio numero, ligar, ligue, \
         liguem, meu numero, bel, bellen, bereiken, bereikbaar, mijn nummer, zadzwon, zadzwonic, dzwonic, moj numer, \
         kontakt, mitt nummer, mit nummer, soita, звоните, позвоните",
    ),
    (
        &[Birth],
        "date of birth, dates of birth, birth date, birth dt, birth day, d o b, birth, born, born on, born at, date birth, \
         b day, geburts datum, geburts tag, geboren, geboren am, geb, geb datum, date de naissance, date naissance, \
         naissance, ne le, nee le, ddn, fecha de nacimiento, fecha nacimiento, fecha nac, nacimiento, nacido, nacida, naci, \
         nacio, cumpleanos, data di nascita, data nascita, nascita, nato il, nata il, nato a, nata a, compleanno, \
         data de nascimento, nascimento, nascido, nascida, nasci, nasceu, geboorte datum, verjaardag, data urodzenia, \
         urodzony, urodzona, urodzilem, urodzilam, fodelse datum, fodd, fodsels dato, fodt, syntyma aika, syntynyt, \
         datum narozeni, narozen, narozena, szuletesi datum, szuletesi ido, data nasterii, dogum tarihi, дата рождения, \
         родился, родилась, ημερομηνια γεννησης, 生年月日, 出生日期",
    ),
    (
        &[NationalId],
        "s s n, ssns, social security, social security card, social insurance, national insurance, nino, ni number, ni no, \
         nhs, itin, national id, national identity, national identification, national identifier, national number, \
         national register, national registry, government id, gov id, govt id, state id, citizen id, resident id, \
         personal id, personal identity, personal identification, personal number, personal code, identity card, \
         identity document, identity number, id card, my id, tax id, tax ids, tax number, tax no, tax identification, \
         tax identifier, tax payer, tax payer id, tax payer identification, tax file, tax reference, fiscal code, \
         fiscal number, vat id, vat number, vat no, medicare, medicaid, health insurance number, aadhaar, aadhar, nric, \
         curp, mi rfc, su rfc, cpf, cnpj, steuer id, steuer nummer, steuer nr, steuer identifikations nummer, identifikations nummer, id nr, \
         ust id, ust id nr, sozial versicherung, sozial versicherungs, renten versicherungs, kranken versicherungs, \
         versicherten nummer, sv nummer, sv nr, svnr, ahv, personal ausweis, ausweis, securite sociale, secu, insee, \
         numero fiscal, carte d identite, carte nationale d identite, carte vitale, registre national, numero national, \
         niss, d n i, nif, cedula, documento de identidad, documento nacional de identidad, seguridad social, \
         identificacion fiscal, codice fiscale, cod fisc, partita iva, carta d identita, carta di identita, carta identita, \
         tessera sanitaria, contribuinte, cartao de cidadao, seguranca social, bsn, burger service nummer, sofi nummer, \
         rijksregister, identiteitskaart, pesel, dowod osobisty, dowodu osobistego, numer dowodu, person nummer, \
         personnumret, samordnings nummer, fodsels nummer, fodselsnummeret, cpr, henkilo tunnus, henkilotunnukseni, hetu, \
         kennitala, rodne cislo, cnp, oib, jmbg, egn, emso, isikukood, asmens kods, asmens kodas, personas kods, ppsn, \
         pps, amka, taj szam, tc kimlik, kimlik, tckn, снилс, инн, αφμ, αμκα, 身份证, 身份证号, 身份证号码",
    ),
    (
        &[NationalId, Acronym],
        "tin, sin, ein, nin, ni, ss, nie, nir, nip, nss, nas, avs, cni, cf, utr, tfn, rut, afm, fnr",
    ),
    (&[NationalId, InProse], "my social, his social, her social, your social"),
    (&[NationalId, Vague], "id, identification, identity, insurance, social"),
    (
        &[Passport],
        "passport, passports, passport id, travel document, reise pass, reisepasses, pass nummer, pass nr, passeport, \
         pasaporte, passaporto, passaporte, paspoort, paszport, paszportu, pas nummer, passin numero, cislo pasu, pasaport, \
         паспорт, паспорта, 护照",
    ),
    (
        &[Licence],
        "driver license, driver licence, drivers license, drivers licence, driver s license, driver s licence, \
         driving license, driving licence, driving permit, driver license id, drivers license id, drivers lic, dln, dvla, \
         fuhrerschein, fuehrerschein, fuhrerscheins, fuhrerausweis, fahrerlaubnis, permis de conduire, permis conduire, \
         numero de permis, permiso de conducir, carnet de conducir, carne de conducir, licencia de conducir, \
         licencia conducir, patente, patente di guida, carta de conducao, cnh, rijbewijs, prawo jazdy, prawa jazdy, korkort, \
         korkorts, forerkort, korekort, ajokortti, ridicsky prukaz, водительское удостоверение",
    ),
    (&[Licence, Acronym], "dl"),
    (&[Licence, Vague], "license, licence, lic, permis"),
    (
        &[Bank],
        "bank account, bank accounts, bank acct, bank acc, bank details, bank number, checking account, savings account, \
         current account, deposit account, salary account, payout account, beneficiary account, destination account, iban, bban, routing number, routing no, aba, aba routing, sort code, bsb, clabe, \
         transit number, konto nummer, konto nr, kto, bank konto, giro konto, bank verbindung, bankleitzahl, blz, \
         compte bancaire, numero de compte, numero compte, rib, cuenta bancaria, cuenta corriente, numero de cuenta, \
         numero cuenta, conto corrente, conto bancario, numero di conto, numero conto, conta bancaria, conta corrente, \
         numero da conta, numero de conta, nib, rekening nummer, bank rekening, numer konta, numer rachunku, \
         rachunek bankowy, bankgiro, tili numero, cislo uctu, номер счета",
    ),
    (&[Bank, Vague], "account, acct, acc, a c"),
    (
        &[Bank, InProse],
        "my account, to account, into account, from account, bank, checking, savings, routing, wire, konto, compte, cuenta, conto, conta, rekening",
    ),
    (
        &[Card],
        "card, cards, credit card, debit card, cc, ccn, pan, visa, master card, maestro, amex, american express, diners, jcb, \
         union pay, kredit karte, kredit karten, karte, karten, carte, carte bancaire, carte de credit, tarjeta, \
         tarjeta de credito, carta, carta di credito, cartao, cartao de credito, kaart, karta, karty, kort, карта, карты",
    ),
    (
        &[PersonName],
        "first name, first names, last name, given name, given names, family name, middle name, middle names, sur name, \
         surnames, fore name, forenames, maiden name, birth name, real name, preferred name, f name, l name, name on card, \
         name on account, card holder, account holder, vor name, vornamen, nach name, familien name, zu name, geburts name, \
         konto inhaber, karten inhaber, prenom, prenoms, nom de famille, nom famille, nom de naissance, apellido, \
         apellidos, apellido paterno, apellido materno, primer nombre, nombre de pila, cognome, sobrenome, apelido, \
         primeiro nome, voor naam, voornamen, achter naam, familie naam, imie, imiona, nazwisko, for namn, efter namn, \
         for navn, etter navn, efter navn, etu nimi, suku nimi, prijmeni, krestni jmeno, vezeteknev, keresztnev, prenume, \
         soyad, soyadi, фамилия, отчество, фио, επωνυμο, 姓名, 氏名",
    ),
    (
        &[Name],
        "name, names, namen, display name, legal name, nick name, formatted name, nom, nombre, nombres, nome, naam, namn, \
         navn, nimi, jmeno, nume, имя, ονομα",
    ),
    (&[Name, NamePart], "full name, nom complet, nombre completo, nome completo, volledige naam, vollstandiger name"),
    (&[NamePart], "first, last, middle, given, family, full, maiden, preferred, formatted, display, text"),
    (
        &[Person],
        "customer, customers, cust, person, persons, people, patient, patients, passenger, passengers, guest, guests, \
         employee, employees, applicant, applicants, candidate, candidates, student, students, traveler, traveller, \
         travelers, travellers, buyer, shopper, caller, recipient, recipients, addressee, beneficiary, policy holder, holder, \
         insured, claimant, borrower, subscriber, attendee, attendees, resident, citizen, spouse, mother, father, \
         guardian, next of kin, dependent, dependents, doctor, physician, nurse, teacher, contact, contacts, signer, \
         signatory, bill to, ship to, attention, attn, kunde, kunden, kundin, patienten, mitarbeiter, \
         empfanger, empfaenger, ansprechpartner, inhaber, gast, cliente, clientes, paciente, paziente, persona, personne, \
         pessoa, destinataire, destinatario, titulaire, titular, titolare, intestatario, passager, pasajero, empleado, \
         klant, klanten, ontvanger, klient, klienta, kund, asiakas, kontakt, contacto, contatto, contato",
    ),
    (
        &[Party],
        "user, users, end user, user name, client, clients, owner, author, authors, sender, receiver, from, to, member, \
         members, participant, participants, assignee, assigned to, reporter, requester, requestor, reviewer, approver, \
         committer, creator, organizer, manager, driver, lead, leads, tenant, payer, payee, seller, profile, account, staff, \
         by, benutzer, nutzer, absender, utilisateur, usuario, utente, gebruiker",
    ),
    (
        &[Address],
        "address, addresses, addr, address line, address lines, residence, domicile, ship to, bill to, deliver to, adresse, \
         adressen, adresses, anschrift, wohnsitz, direccion, direcciones, domicilio, indirizzo, residenza, endereco, morada, \
         adres, adress, adresa, osoite, lakcim, адрес, διευθυνση, 地址, 住所",
    ),
    (
        &[Street],
        "street, street name, street address, street line, street and number, address line, addr line, thoroughfare, p o box, \
         strasse, straße, strassen name, rue, voie, calle, rua, logradouro, straat, straat naam, ulica, ulice, gata, \
         gatu adress, vej, katu osoite, utca, strada, улица",
    ),
    (
        &[Postcode],
        "zip, zip code, post code, postal code, postal, eircode, plz, postleitzahl, code postal, codigo postal, \
         codice postale, cep, kod pocztowy, post nummer, post nr, posti numero, psc, индекс",
    ),
    (
        &[Town],
        "city, town, locality, suburb, village, municipality, ort, stadt, wohnort, ville, commune, ciudad, localidad, \
         poblacion, municipio, citta, comune, cidade, localidade, bairro, stad, plaats, woonplaats, miasto, miejscowosc, \
         postort, poststed, kaupunki, mesto, город",
    ),
    (
        &[AddressPart],
        "house, building, building number, apartment, apt, flat, suite, \
         unit, floor, line, lines, state, province, county, district, region, latitude, longitude, lat, lon, lng, cap, cp, via, \
         piso, provincia, bundesland",
    ),
    (
        &[Purpose],
        "home, work, office, private, personal, business, primary, secondary, alternate, alt, main, day time, evening, \
         emergency, shipping, billing, delivery, mailing, postal, residential, pick up, drop off, new, old, current, previous, \
         liefer, rechnungs, wohn, privat, livraison, facturation, envio, entrega, facturacion, spedizione, fatturazione, \
         bezorg, factuur, aflever, dostawy, zamieszkania, leverans, fixe, fijo, fisso",
    ),
    (
        &[Trait],
        "e mail, e mails, mail, e mail address, courriel, correo, correo electronico, age, gender, sex, nationality, \
         salutation, occupation, job title, marital status, loyalty tier, geschlecht, anrede, edad",
    ),
    (
        &[Thing],
        "tool, tools, tool call, tool calls, tool use, function, functions, function call, agent, agents, assistant, bot, \
         model, models, llm, product, products, item, items, article, sku, file, files, folder, directory, dir, path, \
         attachment, attachments, artifact, artifacts, image, span, spans, trace, event, events, step, steps, task, tasks, \
         node, nodes, graph, chain, workflow, pipeline, job, run, operation, action, method, class, module, package, \
         packages, library, dependency, dependencies, plugin, skill, skills, prompt, prompts, template, service, server, \
         server info, client info, host, domain, app, application, project, repo, repository, branch, bucket, queue, topic, \
         table, column, columns, database, db, index, collection, dataset, field, fields, param, parameter, variable, \
         metric, scope, sdk, resource, provider, deployment, environment, cluster, pod, container, device, os, browser, \
         process, thread, logger, session, entity, plan, category, tag, tags, role, group, team, channel, company, \
         organization, organisation, org, vendor, supplier, merchant, brand, store, shop, hotel, restaurant, venue, station, \
         airport, airline, carrier, bank, school, country, place, campaign, course, book, movie, song, album, playlist, recipe, \
         pet, font, theme, color, colour, error, exception, test, feature, policy, rule, schema, software, crew, ip, ipv, \
         mac, wallet, contract, memory, network, peer, socket, remote, bind, listen, proxy, produkt, artikel, datei, firma, \
         firmen, produit, fichier, producto, archivo, empresa, prodotto, produto",
    ),
    (
        &[ThingTrait],
        "parameters, arguments, args, input schema, tool call id, sku, unit price, stock, in stock, mime type, span id, \
         capabilities, dependencies, cuisine, opening hours, population",
    ),
    (
        &[ThingHint],
        "description, price, quantity, qty, version, content type, size, path, uri, trace id, instructions, tools, model, \
         license, rating, website, industry, brand, preis, prix, precio, prezzo",
    ),
    (
        &[Figure],
        "order, orders, invoice, invoices, receipt, ticket, case, tracking, shipment, parcel, package, booking, reservation, \
         confirmation, reference, ref, transaction, txn, payment, refund, claim, policy, contract, quote, po, rma, sku, \
         part, item, product, article, model, serial, imei, isbn, issn, ean, upc, gtin, barcode, batch, lot, voucher, coupon, \
         gift card, loyalty card, loyalty, membership, customer number, customer no, member number, employee number, \
         code, error, status, version, build, release, revision, commit, hash, checksum, seed, port, pid, line, row, \
         offset, size, length, count, total, sum, amount, balance, price, cost, fee, revenue, budget, population, salary, limit, score, \
         tokens, bytes, duration, latency, timestamp, time, ts, epoch, job, run, task, request, trace, span, session, issue, \
         flight, ip, aws, doi, patent, created, updated, joined, since, until, expires, expiry, expired, expiration, \
         issued, valid, due, died, ordered, placed, delivered, shipped, appointment, admitted, party, bestell, bestellung, \
         auftrag, auftrags, rechnung, rechnungs nummer, rechnungs nr, kunden nummer, kunden nr, sendung, sendungs, artikel, \
         betrag, vorgang, vorgangs, commande, facture, colis, suivi, dossier, montant, pedido, factura, importe, \
         seguimiento, referencia, ordine, fattura, importo, encomenda, fatura, bestelling, bestel, factuur nummer, \
         zamowienie, zamowienia, faktura, faktury",
    ),
    (&[HouseNumber], "house number, house no, street number, street no, haus nummer, haus nr, huis nummer, civico"),
    (&[DatePart], "year, month, day, date"),
    // MLflow's `traceTag.KEY` is a run's metadata, so its `full_name` is no tag's name.
    (&[Wrapper], "data, result, results, record, records, rows, info, information, details, attributes, trace tag"),
    (&[NamedThing], "agent, tool, model"),
    (
        &[NamedThing, Goods],
        "product, products, plan, brand, company, carrier, vendor, merchant, hotel, restaurant, produkt, artikel, firma, \
         produit, producto, prodotto, produto, tarif, forfait, marke, marque, marca, merk, unternehmen, entreprise, \
         société, empresa, azienda, bedrijf, spediteur, transporteur, transportista, corriere, vervoerder",
    ),
    (&[Id], "id, ids, uuid, guid, identifier, key"),
    (
        &[Unit],
        "tokens, token, bytes, byte, kb, mb, gb, ms, ns, sec, seconds, minutes, hours, days, rows, records, items, units, users, \
         requests, times, lines, files, points, views, people, km, kg, miles, eur, euro, euros, usd, dollars, gbp, pounds, \
         chf, francs, sek, nok, dkk, pln, kr, zl, czk, jpy, yen, inr",
    ),
    (&[Number], "number, numbers, no, nr, num, nbr, nummer, numero, numer, numret, digits, str, string, raw, номер"),
    (&[Caption], "name, key, label, field, type, system, attribute"),
    (&[Value], "value, values, string value, int value, answer"),
    (
        &[Meta],
        "type, types, kind, use, system, label, title, description, format, pattern, default, example, examples, enum, const, \
         required, properties, items, any of, one of, all of, ref, length, minimum, maximum, placeholder, hint, error, errors, \
         message, status, source, verified, country, country code, code, currency, time zone, at, created, updated, count, \
         score, confidence, id, ids, uuid, url, expires, expiry, issued, land, pays, pais, paese",
    ),
    (&[Of], "of, de, du, del, della, do, da, di, des, der, van"),
    (
        &[Filler],
        "is, was, are, s, it, its, be, as, at, on, to, of, the, a, my, me, us, him, her, his, them, their, your, our, now, new, \
         reads, back, please, under, via, ist, lautet, war, mich, uns, sie, unter, am, an, der, die, est, le, la, au, moi, \
         nous, de, es, el, al, e, il, allo, o, para, op, mij, ar, er, pa, mig, meg, jest, pod, na, n",
    ),
    (
        &[Month],
        "january, february, march, april, may, june, july, august, september, october, november, december, jan, feb, mar, \
         apr, jun, jul, aug, sep, sept, oct, nov, dec, januar, janner, februar, marz, maerz, mai, juni, juli, oktober, dezember, \
         okt, dez, janvier, fevrier, mars, avril, juin, juillet, aout, septembre, octobre, novembre, decembre, janv, fevr, \
         avr, juil, enero, febrero, marzo, abril, mayo, junio, julio, agosto, septiembre, octubre, noviembre, diciembre, ene, \
         abr, ago, dic, gennaio, febbraio, aprile, maggio, giugno, luglio, settembre, ottobre, dicembre, janeiro, fevereiro, \
         marco, maio, junho, julho, setembro, outubro, novembro, dezembro, januari, februari, maart, mei, augustus, maj, \
         augusti, marts, desember, stycznia, lutego, marca, kwietnia, maja, czerwca, lipca, sierpnia, wrzesnia, \
         pazdziernika, listopada, grudnia, января, февраля, марта, апреля, мая, июня, июля, августа, сентября, октября, \
         ноября, декабря",
    ),
    (
        &[Placeholder],
        "unknown, none, null, nil, nan, undefined, true, false, yes, no, not, n a, tbd, todo, empty, missing, required, optional, \
         invalid, valid, redacted, masked, hidden, anonymous, anonymized, deleted, unavailable, provided, same, default, \
         placeholder, example, test, string, str, text, varchar, char, int, integer, number, boolean, any, object, value, not available, not provided, not specified, \
         name, first name, last name, surname, address, your, enter, please, is, must, asc, desc, customer, user, guest, \
         admin, administrator, root, system, assistant, human, unassigned, unbekannt, inconnu, desconocido",
    ),
    (
        &[Organisation],
        "inc, ltd, llc, llp, plc, corp, corporation, company, gmbh, ag, kg, sarl, srl, bv, group, holdings, industries, \
         solutions, systems, technologies, logistics, labs, partners, services, service, support, team, department, desk, \
         office, sales, billing, bank, hotel, restaurant, cafe, store, shop, market, clinic, hospital, pharmacy, university, \
         school, center, centre, warehouse, agent, assistant, bot, tool, model, api, app, sdk, cli, client, server, desktop, \
         code, studio, inspector, manager, analyst, researcher, writer",
    ),
];
