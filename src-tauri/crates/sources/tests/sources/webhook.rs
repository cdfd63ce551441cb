//! The rules for a webhook's URL. Nothing here connects.

use watchdesk_sources::http::webhook::{is_forbidden, parse_url};

#[test]
fn link_local_addresses_are_forbidden_in_every_form() {
    let forbidden = "169.254.0.1 169.254.169.254 ::ffff:169.254.1.1 64:ff9b::a9fe:1 fe80::1 febf::1 fd00:ec2::254 \
                     0.0.0.0 :: 224.0.0.1 ff02::1 255.255.255.255";
    let allowed =
        "127.0.0.1 ::1 10.1.2.3 169.253.255.255 169.255.0.0 203.0.113.7 64:ff9b::cb00:7107 fd00::1 2001:db8::1";
    for (addresses, verdict) in [(forbidden, true), (allowed, false)] {
        for address in addresses.split(' ') {
            assert_eq!(is_forbidden(address.parse().unwrap()), verdict, "{address}");
        }
    }
    for host in
        ["169.254.1.1", "2851995905", "0xa9fe0101", "0251.0376.1.1", "[fe80::1]", "[::ffff:a9fe:101]", "a@169.254.1.1"]
    {
        assert!(parse_url(&format!("https://{host}/x")).unwrap_err().message.contains("link-local"), "{host}");
    }
}

#[test]
fn a_url_is_https_or_on_loopback_and_no_refusal_repeats_it() {
    for url in
        [" https://hooks.example/s3cret?key=1\n", "https://a:b@10.0.0.1:8443", "http://localhost:9/x", "http://[::1]/"]
    {
        assert!(parse_url(url).is_ok(), "{url}");
    }
    let long = format!("https://hooks.example/s3cret{}", "x".repeat(2000));
    let refused = "http://hooks.example/s3cret http://10.0.0.1/s3cret http://localhost.example/s3cret file:///s3cret \
                   ftp://hooks.example/s3cret hooks.example/s3cret https://";
    for url in refused.split(' ').chain(["", "https://hooks.example/s3cret\nmore", &long]) {
        let message = parse_url(url).unwrap_err().message;
        assert!(message.contains("https://") && !message.contains("s3cret") && !message.contains("example"), "{url}");
    }
}
