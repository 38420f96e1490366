//! Cookies, redirects, and requests that another site's page would make.

use axum::http::{StatusCode, header};
use stepmark_model::{Role, TokenScope};
use stepmark_service::Actor;
use stepmark_store::testing::TestDatabase;

use crate::permissions::{EXPECTED, route_and_address};
use crate::site::Sent::{Form, Nothing};
use crate::site::{HOST, PASSWORD, Reply, Site, get, post};

async fn sign_in(site: &Site, password: &str, back: &str) -> Reply {
    site.send(post("/sign-in"), Form(&format!("name=lead&password={password}&back={back}"))).await
}

#[tokio::test]
async fn the_cookie_is_http_only_same_site_and_secure_under_https() {
    for (scheme, expected) in [
        ("http", &["HttpOnly", "Max-Age=2592000", "Path=/", "SameSite=Lax"][..]),
        ("https", &["HttpOnly", "Max-Age=2592000", "Path=/", "SameSite=Lax", "Secure"]),
    ] {
        let site = Site::new(TestDatabase::sqlite(), scheme).await;
        let reply = sign_in(&site, PASSWORD, "").await;
        let mut flags: Vec<&str> = reply.header("set-cookie").split("; ").skip(1).collect();
        flags.sort_unstable();
        assert_eq!(flags, expected);
    }
}

#[tokio::test]
async fn signing_out_ends_the_cookie_on_the_server() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let cookie = site.cookie(Role::Lead).await;
    let reply = site.send(post("/sign-out").header(header::COOKIE, &cookie), Nothing).await;
    assert!(reply.header("set-cookie").contains("Max-Age=0"));
    let reply = site.send(get("/").header(header::COOKIE, &cookie), Nothing).await;
    assert_eq!(reply.status, StatusCode::UNAUTHORIZED);
}

#[tokio::test]
async fn signing_in_leads_back_but_only_within_the_site() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let reply = site.send(get("/trajectories?run=a").header(header::ACCEPT, "text/html"), Nothing).await;
    let back = reply.header("location").strip_prefix("/sign-in?back=").unwrap();
    assert_eq!(sign_in(&site, PASSWORD, back).await.header("location"), "/trajectories?run=a");
    for elsewhere in ["https://other.test", "//other.test", "/%5Cother.test", "/%09/other.test"] {
        assert_eq!(sign_in(&site, PASSWORD, elsewhere).await.header("location"), "/");
    }
}

#[tokio::test]
async fn wrong_passwords_set_no_cookie_and_are_throttled() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    for _ in 0..10 {
        let reply = sign_in(&site, "wrong", "").await;
        assert_eq!((reply.status, reply.header("set-cookie")), (StatusCode::BAD_REQUEST, ""));
    }
    assert_eq!(sign_in(&site, PASSWORD, "").await.status, StatusCode::TOO_MANY_REQUESTS);
}

#[tokio::test]
async fn no_post_from_another_origin_is_taken() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let cookie = site.cookie(Role::Admin).await;
    let send = async |address: &str, name: &str, value: &str| {
        site.send(post(address).header(header::COOKIE, &cookie).header(name, value), Form("role=admin")).await
    };
    for (_, row, _) in EXPECTED.iter().filter(|(_, row, _)| row.starts_with("POST")) {
        for (name, value) in [
            ("sec-fetch-site", "cross-site"),
            ("sec-fetch-site", "same-site"),
            // Over plain HTTP, browsers send only this.
            ("origin", "http://other.test"),
            ("origin", "null"),
        ] {
            let reply = send(&route_and_address(row).1, name, value).await;
            assert_eq!(reply.status, StatusCode::FORBIDDEN, "{row} with {name}: {value}");
        }
    }
    assert_eq!(site.service.open_invitations(&Actor::Operator).await.unwrap(), []);
    assert_eq!(
        send("/users/invitations", "sec-fetch-site", "same-origin").await.status,
        StatusCode::SEE_OTHER
    );
    assert_eq!(
        send("/users/invitations", "origin", &format!("http://{HOST}")).await.status,
        StatusCode::SEE_OTHER
    );
}

#[tokio::test]
async fn the_database_holds_no_secret_as_it_was_given() {
    let site = Site::new(TestDatabase::sqlite(), "http").await;
    let given = [
        PASSWORD.to_owned(),
        site.cookie(Role::Lead).await,
        site.bearer(Role::Lead, TokenScope::Everything).await,
        site.service.invite(&Actor::Operator, Role::Lead).await.unwrap(),
    ];
    site.service.close().await;
    let stored = String::from_utf8_lossy(&std::fs::read(&site.db.location).unwrap()).into_owned();
    assert!(stored.contains("$argon2id$"));
    for text in given {
        assert!(!stored.contains(text.rsplit(['=', ' ', '/']).next().unwrap()), "{text}");
    }
}
