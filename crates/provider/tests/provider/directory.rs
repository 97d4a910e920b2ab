//! Accounts that another system keeps, and changes without notice.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::time::sleep;
use zoneplan_provider::*;

use crate::scripted::*;

#[derive(Default)]
struct Bindings(Mutex<State>);

#[derive(Default)]
struct State {
    /// Each account, with the key in its secret.
    accounts: BTreeMap<String, (DirectoryEntry, String)>,
    listings: usize,
    secret_reads: usize,
    is_down: bool,
}

impl Bindings {
    fn bind(&self, name: &str, key: &str, change: impl FnOnce(&mut DirectoryEntry)) {
        let mut entry = DirectoryEntry {
            provider: "scripted".into(),
            name: name.parse().unwrap(),
            secret: Some(name.into()),
            unusable_credentials: None,
            borrowable: true,
            preferred: false,
        };
        change(&mut entry);
        self.0.lock().accounts.insert(name.into(), (entry, key.into()));
    }

    fn backend(self: &Arc<Self>, cloud: &Scripted) -> Backend {
        let directory = Arc::new(CachedDirectory::new(self.clone(), CacheOptions::default()));
        let accounts = cloud.accounts(&[], &cache(|_| ()));
        Backend::Live(Box::new(accounts.with_directory(directory, Settings::new())))
    }
}

#[async_trait]
impl Directory for Bindings {
    async fn list(&self) -> Result<Vec<DirectoryEntry>, Error> {
        let mut state = self.0.lock();
        state.listings += 1;
        if state.is_down {
            return Err(Error::failed("down"));
        }
        Ok(state.accounts.values().map(|(entry, _)| entry.clone()).collect())
    }

    async fn secret(&self, reference: &str) -> Result<Secret, Error> {
        let mut state = self.0.lock();
        state.secret_reads += 1;
        if state.is_down {
            return Err(Error::failed("down"));
        }
        Ok(Secret::new([("key", &state.accounts[reference].1)]))
    }
}

/// A cloud whose account `one` has been used, with the key `old`.
async fn warm() -> (Scripted, Arc<Bindings>, Backend) {
    let (cloud, bindings) = (Scripted::default(), Arc::new(Bindings::default()));
    bindings.bind("one", "old", |_| ());
    let backend = bindings.backend(&cloud);
    ask(&backend, &named("one"), "north", "a").await.unwrap();
    (cloud, bindings, backend)
}

#[tokio::test(start_paused = true)]
async fn a_revoked_key_is_replaced_within_the_request_that_meets_it() {
    let (cloud, bindings, backend) = warm().await;
    sleep(SECOND).await;
    bindings.bind("one", "new", |_| ());
    cloud.fail("old", ErrorKind::Rejected);
    ask(&backend, &named("one"), "north", "b").await.unwrap();
    assert_eq!(cloud.count("new"), 2);
}

#[tokio::test(start_paused = true)]
async fn a_rotated_key_that_still_works_is_replaced_within_five_minutes() {
    let (cloud, bindings, backend) = warm().await;
    bindings.bind("one", "new", |_| ());
    ask(&backend, &named("one"), "north", "a").await.unwrap();
    assert_eq!((cloud.count("new"), bindings.0.lock().secret_reads), (0, 1));
    sleep(SECOND * 300).await;
    ask(&backend, &named("one"), "north", "a").await.unwrap();
    assert_eq!(cloud.count("new"), 2);
}

#[tokio::test(start_paused = true)]
async fn known_accounts_outlast_an_outage_of_the_directory() {
    let (_, bindings, backend) = warm().await;
    bindings.0.lock().is_down = true;
    sleep(TTL).await;
    ask(&backend, &named("one"), "north", "a").await.unwrap();
    let unknown = ask(&backend, &named("two"), "north", "a").await.unwrap_err();
    assert_eq!(unknown.kind, ErrorKind::Failed, "it may well exist");
}

#[tokio::test(start_paused = true)]
async fn a_deleted_accounts_client_and_secret_are_dropped() {
    let (cloud, bindings, backend) = warm().await;
    let (clients, secret_reads) =
        (Arc::strong_count(&cloud.script), || bindings.0.lock().secret_reads);
    bindings.0.lock().accounts.clear();
    sleep(SECOND).await;
    // Any new listing will do.
    ask(&backend, &named("other"), "north", "a").await.unwrap_err();
    // moka frees an entry on a later lookup if any thread was reading a cache. The paused clock
    // must not move meanwhile, or the secret would simply expire.
    let limit = Instant::now() + SECOND * 60;
    while Arc::strong_count(&cloud.script) != clients - 1 {
        assert!(Instant::now() < limit, "the client outlives its account");
        ask(&backend, &named("other"), "north", "a").await.unwrap_err();
    }

    bindings.bind("one", "old", |_| ());
    sleep(SECOND).await;
    ask(&backend, &named("two"), "north", "a").await.unwrap_err();
    ask(&backend, &named("one"), "north", "a").await.unwrap();
    assert_eq!(secret_reads(), 2);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_account_is_looked_for_ever_less_often_and_a_new_one_at_once() {
    let (_, bindings, backend) = warm().await;
    for _ in 0..6_000 {
        let error = ask(&backend, &named("typo"), "north", "a").await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::UnknownAccount);
        sleep(SECOND / 100).await;
    }
    let listings = bindings.0.lock().listings;
    assert!(listings < 10, "{listings} listings in a minute");
    bindings.bind("two", "key", |_| ());
    sleep(SECOND).await;
    ask(&backend, &named("two"), "north", "a").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_preferred_account_is_borrowed_first_and_another_if_it_fails() {
    let (cloud, bindings) = (Scripted::default(), Arc::new(Bindings::default()));
    bindings.bind("usual", "usual", |entry| entry.preferred = true);
    bindings.bind("special", "special", |_| ());
    for lender in ["usual", "special"] {
        for _ in 0..20 {
            let backend = bindings.backend(&cloud);
            let (_, origin) = ask(&backend, &AccountSelector::Any, "north", "a").await.unwrap();
            assert_eq!(origin, Origin::Borrowed(lender.parse().unwrap()));
        }
        cloud.fail("usual", ErrorKind::Throttled);
    }
}

#[tokio::test(start_paused = true)]
async fn an_only_account_that_may_not_be_borrowed_must_be_named() {
    let (cloud, bindings) = (Scripted::default(), Arc::new(Bindings::default()));
    bindings.bind("dirty", "key", |entry| entry.borrowable = false);
    let backend = bindings.backend(&cloud);
    for selector in [AccountSelector::Only, AccountSelector::Any] {
        let error = ask(&backend, &selector, "north", "a").await.unwrap_err();
        assert!(error.message.contains("be borrowed"), "{error}");
    }
    assert_eq!(cloud.count("key"), 0);
    ask(&backend, &named("dirty"), "north", "a").await.unwrap();
}
