//! Choosing, borrowing and reopening accounts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;
use zoneplan_provider::*;

use crate::scripted::*;

async fn origin(backend: &Backend, choice: &AccountSelector) -> Result<Origin, ErrorKind> {
    ask(backend, choice, "north", "a").await.map(|(_, origin)| origin).map_err(|error| error.kind)
}

#[tokio::test(start_paused = true)]
async fn the_name_may_be_left_out_only_for_a_single_account() {
    let cloud = Scripted::default();
    let (single, several) = (cloud.backend(&["one"]), cloud.backend(&["one", "two"]));
    let one = Ok(Origin::Account("one".parse().unwrap()));
    assert_eq!(
        (
            origin(&single, &AccountSelector::Only).await,
            origin(&single, &AccountSelector::Any).await
        ),
        (one.clone(), one.clone())
    );
    assert_eq!(origin(&several, &named("one")).await, one);
    assert_eq!(origin(&several, &AccountSelector::Only).await, Err(ErrorKind::UnknownAccount));
    assert_eq!(origin(&several, &named("three")).await, Err(ErrorKind::UnknownAccount));
}

#[tokio::test(start_paused = true)]
async fn a_borrowed_account_is_kept_for_the_caches_lifetime() {
    let cloud = Scripted::default();
    let backend = cloud.backend(&["one", "two", "three"]);
    let mut lenders = BTreeSet::new();
    for term in 1..=60 {
        let origins =
            futures::future::join_all((0..10).map(|_| origin(&backend, &AccountSelector::Any)))
                .await;
        let Ok(Origin::Borrowed(name)) = origin(&backend, &AccountSelector::Any).await else {
            panic!("not borrowed")
        };
        assert!(origins.iter().all(|origin| *origin == Ok(Origin::Borrowed(name.clone()))));
        assert_eq!(cloud.asked().len(), term);
        lenders.insert(name);
        sleep(TTL).await;
    }
    assert_eq!(lenders.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_broken_account_is_passed_over_in_four_tries() {
    let cloud = Scripted::default();
    for name in ["b1", "b2", "b3", "b4", "b5"] {
        cloud.fail(name, ErrorKind::Rejected);
    }
    assert_eq!(
        origin(&cloud.backend(&["b1", "b2", "b3", "good"]), &AccountSelector::Any).await,
        Ok(Origin::Borrowed("good".parse().unwrap()))
    );

    cloud.script.lock().calls.clear();
    let error =
        ask(&cloud.backend(&["b1", "b2", "b3", "b4", "b5"]), &AccountSelector::Any, "north", "a")
            .await
            .unwrap_err();
    assert_eq!(
        (error.message.as_str(), cloud.asked().len()),
        ("no account could be borrowed (4 tried): scripted", 4)
    );
}

#[tokio::test(start_paused = true)]
async fn a_rotated_secret_starts_with_an_empty_cache() {
    let (cloud, mount) = (Scripted::default(), tempfile::tempdir().unwrap());
    let spec = AccountSpec { secret_dir: Some(mount.path().into()), ..AccountSpec::default() };
    let backend = Backend::Live(Box::new(Accounts::new(
        Arc::new(cloud.clone()),
        [("one".parse().unwrap(), spec)].into(),
        cache(|_| ()),
    )));
    assert_eq!(origin(&backend, &AccountSelector::Only).await, Err(ErrorKind::Rejected));

    for key in ["old", "\u{feff}old\r\n", "new"] {
        std::fs::write(mount.path().join("KEY"), key).unwrap();
        sleep(Duration::from_secs(2)).await;
        origin(&backend, &AccountSelector::Only).await.unwrap();
    }
    let keys: Vec<_> = cloud.script.lock().calls.iter().map(|(_, key, _)| key.clone()).collect();
    assert_eq!(keys, ["old", "new"]);
}

#[test]
fn a_secret_prints_no_value() {
    assert_eq!(format!("{:?}", Secret::new([("key", "value")])), r#"{"key"}"#);
}

#[tokio::test(start_paused = true)]
async fn a_borrowed_account_that_fails_in_any_way_is_left() {
    use ErrorKind::{Failed, Refused, Throttled, UnknownRegion};

    for kind in [Throttled, Failed, Refused, UnknownRegion] {
        let cloud = Scripted::default();
        cloud.fail("bad", kind);
        // Each backend draws its own account first.
        for _ in 0..40 {
            let (backend, before) = (cloud.backend(&["bad", "good"]), cloud.asked().len());
            for _ in 0..3 {
                let lender = origin(&backend, &AccountSelector::Any).await;
                assert_eq!(lender, Ok(Origin::Borrowed("good".parse().unwrap())));
            }
            assert!(cloud.asked().len() - before <= 2, "the one that works is kept");
        }
        assert!(cloud.count("bad") > 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_stays_on_the_account_that_gave_its_first_facts() {
    let cloud = Scripted::default();
    let backend = cloud.backend(&["one", "two"]);
    let mut account = backend.account(&AccountSelector::Any, None).await.unwrap();
    account.facts(&needs("north", "a")).await.unwrap();
    let Origin::Borrowed(lender) = account.origin().clone() else { panic!("not borrowed") };

    cloud.fail(lender.as_str(), ErrorKind::Rejected);
    assert_eq!(account.facts(&needs("north", "b")).await.unwrap_err().kind, ErrorKind::Rejected);
    assert_eq!(*account.origin(), Origin::Borrowed(lender));
}

#[tokio::test(start_paused = true)]
async fn even_an_only_account_can_be_had_as_a_borrowed_one() {
    let backend = Scripted::default().backend(&["one"]);
    let account = backend.account(&AccountSelector::Borrowed, None).await.unwrap();
    assert_eq!(*account.origin(), Origin::Borrowed("one".parse().unwrap()));
}
