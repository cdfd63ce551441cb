use futures_util::future::join_all;
use serde_json::json;

use super::team::{PASSPHRASE, PUBLIC_URL, Team};

#[tokio::test(flavor = "multi_thread")]
async fn each_sign_in_gives_a_new_cookie_that_no_script_or_other_site_gets() {
    let team = Team::start().await;
    let first = team.sign_in("ada").await;
    let again = first.attempt(" Ada ", PASSPHRASE).await;
    let [cookie] = again.cookies()[..] else { panic!("one cookie") };
    assert_eq!(again.header("set-cookie"), format!("{cookie}; HttpOnly; SameSite=Strict; Path=/"));
    let second = first.with("cookie", cookie);
    assert_eq!([first.status("inbox", json!({})).await, second.status("inbox", json!({})).await], [401, 200]);
    assert_eq!(team.audit("lock"), ["ada ok someone signed in"]);

    let anew = json!({"code": "1", "name": "eve", "passphrase": PASSPHRASE});
    assert_eq!([second.status("recover", anew.clone()).await, second.status("set_up", anew).await], [403, 403]);
    assert!(second.post("lock", "").await.header("set-cookie").contains("Max-Age=0"));
}

#[tokio::test(flavor = "multi_thread")]
async fn guesses_are_limited_for_the_guesser_and_lock_nobody_out() {
    let team = Team::under(Some(PUBLIC_URL)).await;
    // The guesser makes up what stands before the proxy's own entry, and has a whole IPv6 prefix.
    let from = |host: usize| team.stranger().with("x-forwarded-for", &format!("192.0.2.{host}, 2001:db8::{host}"));
    let browser = from(1).with("watchdesk-zone", "UTC");
    let browser = browser.with("cookie", &browser.attempt("ada", PASSPHRASE).await.cookies().join("; "));
    browser.call("lock", json!({})).await;

    let mut answers = Vec::new();
    for name in ["ada", "nobody"] {
        let all = join_all((1..=40).map(|host| async move { from(host).attempt(name, "a guess").await })).await;
        let (wrong, limited): (Vec<_>, Vec<_>) = all.into_iter().partition(|answer| answer.status == 401);
        // On a slow machine the limit gives a few back meanwhile.
        assert!((5..15).contains(&wrong.len()), "{}", wrong.len());
        assert!(limited.iter().all(|answer| answer.status == 429 && !answer.header("retry-after").is_empty()));
        answers.push(wrong[0].text.clone());
        if name == "ada" {
            assert_eq!(browser.attempt("ada", PASSPHRASE).await.status, 200);
        }
    }
    assert_eq!(answers[0], answers[1]);

    let elsewhere = team.stranger().with("x-forwarded-for", "2001:db8:0:1::1");
    for _ in 0..2 {
        assert_eq!(elsewhere.attempt("ada", "a slip").await.status, 401);
    }
    let answer = elsewhere.attempt("ada", PASSPHRASE).await;
    assert!(answer.header("set-cookie").starts_with("__Host-") && answer.header("set-cookie").contains("; Secure"));
    assert_eq!(team.console.access.authenticate("ada", &PASSPHRASE.into()).unwrap().name(), Some("ada"));

    let refused: Vec<_> = team.audit("sign_in").into_iter().filter(|entry| entry.contains("refused")).collect();
    assert_eq!((refused.len(), &*refused[0]), (10, "ada refused wrong passphrase, 1 attempt over the network"));
    assert!(refused.iter().all(|entry| !entry.contains("nobody")));
}
