//! What a request needs besides offerings, and what it costs when that cannot be read.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};
use zoneplan_core::{Needs, Specification, Specifications, SubnetSelector, SubnetTags, Unread};
use zoneplan_provider::*;

use crate::scripted::*;

const OPTIONAL_WAIT: Duration = Duration::from_millis(4_500);

async fn gather(
    backend: &Backend,
    selector: &AccountSelector,
    needs: &Needs,
) -> (Result<Gathered, Error>, Duration) {
    let start = Instant::now();
    (backend.account(selector, None).await.unwrap().facts(needs).await, start.elapsed())
}

/// As the account `one`, for a lookup that must succeed.
async fn as_one(backend: &Backend, needs: &Needs) -> (zoneplan_core::Facts, Duration) {
    let (gathered, took) = gather(backend, &named("one"), needs).await;
    (gathered.unwrap().facts, took)
}

fn with(change: impl FnOnce(&mut Needs)) -> Needs {
    let mut needs = needs("north", "a");
    change(&mut needs);
    needs
}

fn counted() -> Needs {
    with(|needs| needs.quotas = vec![("a".parse().unwrap(), false)])
}

fn in_subnets(needs: &mut Needs) {
    needs.subnets = ["subnet-1", "subnet-2"].map(|id| id.parse().unwrap()).into();
}

fn everything() -> Needs {
    let mut needs = counted();
    (needs.optional_offerings, needs.specifications) = (types("b"), types("a b"));
    (needs.foreign_specifications, needs.accelerators, needs.catalogue) = (types("f"), true, true);
    in_subnets(&mut needs);
    (needs.added_accelerator_quotas, needs.subnet_selectors) = (true, selectors().into());
    needs
}

fn selectors() -> [SubnetSelector; 2] {
    let tags = SubnetTags::new([("team".into(), "*".into())].into()).unwrap();
    [SubnetSelector::Id("subnet-2".parse().unwrap()), SubnetSelector::Tags(tags)]
}

fn names(specifications: &Specifications) -> Vec<&str> {
    specifications.keys().map(|name| name.as_str()).collect()
}

#[tokio::test(start_paused = true)]
async fn all_facts_are_gathered_in_one_round_trip() {
    let (cloud, backend, observed) = observed();
    let (facts, took) = as_one(&backend, &everything()).await;
    assert_eq!(took, LATENCY);
    assert_eq!(Vec::from_iter(facts.availability.offered.keys().cloned()), types("a b"));
    assert_eq!(names(facts.specifications.as_ref().unwrap()), ["a", "b", "f"]);
    assert_eq!(names(&facts.catalogue.as_ref().unwrap().specifications), ["a", "b", "c", "d", "e"]);
    assert!(facts.accelerators.as_ref().unwrap().contains_key("t4"));
    let cores = &facts.quotas.as_ref().unwrap().table["cores"];
    assert_eq!((cores.limit, cores.used), (Some(64), 6));
    assert_eq!(
        Vec::from_iter(facts.subnets.as_ref().unwrap().values().map(|it| it.id.as_str())),
        ["subnet-1"]
    );
    assert_eq!(facts.quotas.as_ref().unwrap().table["gpus"].limit, Some(4));
    assert_eq!(selectors().map(|it| facts.selected_subnets.as_ref().unwrap()[&it].len()), [0, 1]);

    let calls = cloud.count("one");
    assert_eq!(as_one(&backend, &everything()).await.1, Duration::ZERO);
    assert_eq!((cloud.count("one"), observed.unread.lock().len()), (calls, 0));
}

#[tokio::test(start_paused = true)]
async fn what_is_not_needed_is_not_asked_for() {
    let (cloud, backend, _) = observed();
    as_one(&backend, &needs("north", "a")).await;
    assert_eq!([cloud.count("one"), cloud.count("zones"), cloud.count("offerings")], [2, 1, 1]);
}

#[tokio::test(start_paused = true)]
async fn optional_offerings_fail_no_request() {
    let (cloud, backend, observed) = observed();
    as_one(&backend, &needs("north", "a b")).await;
    cloud.fail("offerings", ErrorKind::Rejected);
    let (facts, _) = as_one(&backend, &with(|needs| needs.optional_offerings = types("b c"))).await;
    assert_eq!(facts.unanswered, Some((types("c"), Unread::Failed("scripted".into()))));
    assert_eq!(facts.availability.offered.len(), 2);
    assert_eq!(*observed.unread.lock(), ["offerings"]);
}

#[tokio::test(start_paused = true)]
async fn accounts_share_specifications_but_not_their_failures() {
    let (cloud, backend, _) = observed();
    let needs = with(|needs| needs.specifications = types("a"));
    cloud.fail_with("specifications", Error::forbidden("scripted", "describe"));
    assert!(as_one(&backend, &needs).await.0.specifications.as_ref().is_err());

    cloud.script.lock().errors.clear();
    for account in ["two", "one"] {
        let facts = gather(&backend, &named(account), &needs).await.0.unwrap().facts;
        assert_eq!(names(facts.specifications.as_ref().unwrap()), ["a"]);
    }
    assert_eq!(cloud.count("specifications"), 2);
}

#[tokio::test(start_paused = true)]
async fn no_account_waits_for_anothers_call_for_specifications() {
    let (cloud, backend, _) = observed();
    let needs = with(|needs| needs.specifications = types("a"));
    cloud.hang("two");
    assert!(timeout(SECOND, gather(&backend, &named("two"), &needs)).await.is_err());
    let (facts, took) = as_one(&backend, &needs).await;
    assert_eq!((names(facts.specifications.as_ref().unwrap()), took), (vec!["a"], LATENCY));
}

#[tokio::test(start_paused = true)]
async fn a_known_specification_spares_the_call_to_another_region() {
    let cloud = Scripted::default();
    let known = || Arc::new([("f".parse().unwrap(), Specification::new(8, 1))].into());
    let accounts = cloud.accounts(&["one"], &cache(|_| ())).with_known_specifications(known);
    let needs = with(|needs| needs.foreign_specifications = types("f"));
    let (facts, _) = as_one(&Backend::Live(Box::new(accounts)), &needs).await;
    assert_eq!((facts.specifications.as_deref(), cloud.count("south")), (Ok(&*known()), 0));
}

#[tokio::test(start_paused = true)]
async fn a_catalogue_that_cannot_be_read_keeps_its_cause() {
    let (cloud, backend, _) = observed();
    cloud.fail_with("specifications", Error::forbidden("scripted", "describe"));
    let needs = with(|needs| needs.catalogue = true);
    let error = gather(&backend, &named("one"), &needs).await.0.unwrap().catalogue_error.unwrap();
    assert_eq!((error.kind, error.permission.as_deref()), (ErrorKind::Rejected, Some("describe")));
}

#[tokio::test(start_paused = true)]
async fn usage_is_read_once_a_minute_and_is_never_stale() {
    let (cloud, backend, observed) = observed();
    for _ in 0..1_000 {
        as_one(&backend, &counted()).await.0.quotas.as_ref().unwrap();
        sleep(SECOND * 60 / 1_000).await;
    }
    assert_eq!([cloud.count("usage"), cloud.count("limits")], [1, 1]);
    cloud.fail("usage", ErrorKind::Throttled);
    let (facts, _) = as_one(&backend, &counted()).await;
    assert_eq!(facts.quotas.as_ref().err(), Some(&Unread::Failed("scripted".into())));
    assert_eq!(*observed.unread.lock(), ["quotas"]);
}

#[tokio::test(start_paused = true)]
async fn an_optional_fact_that_hangs_delays_only_the_first_callers_and_under_five_seconds() {
    for operation in ["usage", "limits", "specifications"] {
        let (cloud, backend, observed) = observed();
        cloud.hang(operation);
        let mut needs = counted();
        needs.specifications = types("a");
        assert_eq!(as_one(&backend, &needs).await.1, OPTIONAL_WAIT);
        assert_eq!(as_one(&backend, &needs).await.1, Duration::ZERO);
        assert_eq!(observed.unread.lock().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_denied_quota_is_named_and_remembered_and_rejects_no_credentials() {
    let (cloud, backend, observed) = observed();
    cloud.fail_with("limits", Error::forbidden("scripted", "read-limits"));
    for _ in 0..4 {
        let (facts, _) = as_one(&backend, &counted()).await;
        assert!(facts.quotas.as_ref().unwrap_err().to_string().contains("read-limits"));
        sleep(SECOND * 60).await;
    }
    assert_eq!(cloud.count("limits"), 1);
    assert_eq!(*observed.failures.lock(), [ErrorKind::Unsupported]);

    cloud.script.lock().errors.clear();
    sleep(SECOND * 60).await;
    as_one(&backend, &counted()).await.0.quotas.as_ref().unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_throttled_quota_holds_back_no_other_call() {
    let (cloud, backend, _) = observed();
    cloud.script.lock().throttles_whole_account = true;
    cloud.fail_with("usage", Error::throttled("scripted", Some(SECOND * 60)));
    assert!(as_one(&backend, &counted()).await.0.quotas.as_ref().is_err());
    assert_eq!(as_one(&backend, &needs("north", "b")).await.1, LATENCY);
}

#[tokio::test(start_paused = true)]
async fn subnets_are_short_lived_and_their_failure_fails_the_request() {
    let (cloud, backend, _) = observed();
    as_one(&backend, &with(in_subnets)).await;
    cloud.fail("subnets", ErrorKind::Throttled);
    sleep(SECOND * 29).await;
    as_one(&backend, &with(in_subnets)).await;
    sleep(SECOND).await;
    let (answer, _) = gather(&backend, &named("one"), &with(in_subnets)).await;
    assert_eq!(answer.unwrap_err().kind, ErrorKind::Throttled);
}

#[tokio::test(start_paused = true)]
async fn a_borrowed_account_is_not_asked_about_its_quotas_or_subnets() {
    let (cloud, backend, _) = observed();
    let facts = gather(&backend, &AccountSelector::Any, &everything()).await.0.unwrap().facts;
    assert_eq!(
        [facts.quotas.as_ref().err(), facts.subnets.as_ref().err()],
        [Some(&Unread::BorrowedAccount); 2]
    );
    assert_eq!(["usage", "limits", "subnets"].map(|operation| cloud.count(operation)), [0; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_type_with_no_vcpus_is_unknown() {
    let backend = Scripted::default().backend(&["hollow"]);
    let needs = with(|needs| (needs.specifications, needs.catalogue) = (types("d e"), true));
    let facts = gather(&backend, &AccountSelector::Only, &needs).await.0.unwrap().facts;
    assert_eq!(names(facts.specifications.as_ref().unwrap()), ["d"]);
    assert_eq!(names(&facts.catalogue.as_ref().unwrap().specifications), ["a", "b", "c", "d"]);
}

#[tokio::test(start_paused = true)]
async fn global_quotas_are_read_once_for_all_regions_and_their_failure_costs_only_themselves() {
    let (cloud, backend, _) = observed();
    let mut needs = counted();
    as_one(&backend, &needs).await;
    assert_eq!(cloud.count("global"), 0);

    needs.added_accelerator_quotas = true;
    for region in ["north", "south"] {
        needs.region = region.parse().unwrap();
        let facts = as_one(&backend, &needs).await.0;
        assert!(facts.quotas.as_ref().unwrap().table.keys().eq(["cores", "gpus"]));
    }
    assert_eq!(cloud.count("global"), 1);

    sleep(TTL).await;
    cloud.fail_with("global", Error::forbidden("no", "projects.get"));
    let facts = as_one(&backend, &needs).await.0;
    let quotas = facts.quotas.as_ref().unwrap();
    assert_eq!((quotas.table["cores"].limit, quotas.table["gpus"].limit), (Some(64), None));
    assert!(quotas.failure.as_ref().unwrap().contains("projects.get"));
}

#[tokio::test(start_paused = true)]
async fn optional_subnets_fail_no_request_and_one_networks_refusal_touches_no_other() {
    let (cloud, backend, observed) = observed();
    let id = |network| {
        format!(
            "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/{network}/subnets/subnet-1"
        )
    };
    let [open, closed] = ["open", "closed"]
        .map(|network| with(|it| it.subnets = vec![id(network).parse().unwrap()]));
    cloud.fail_with(&id("closed"), Error::forbidden("no", "usages/read"));
    let ((found, took), (refused, _)) =
        tokio::join!(as_one(&backend, &open), as_one(&backend, &closed));
    assert_eq!((found.subnets.as_ref().unwrap().len(), took), (1, LATENCY));
    assert!(refused.subnets.as_ref().unwrap_err().to_string().contains("usages/read"));
    assert_eq!(*observed.failures.lock(), []);

    cloud.hang("subnets");
    let mut needs = with(in_subnets);
    (needs.subnets_are_optional, needs.subnet_selectors) = (true, selectors().into());
    let (facts, took) = as_one(&backend, &needs).await;
    assert!(matches!(facts.subnets.as_ref(), Err(Unread::Failed(_))));
    assert!(matches!(facts.selected_subnets.as_ref(), Err(Unread::Failed(_))));
    assert_eq!(took, OPTIONAL_WAIT);
}

#[tokio::test(start_paused = true)]
async fn a_borrowed_accounts_subnets_are_not_searched() {
    let (cloud, backend, _) = observed();
    let needs = with(|needs| needs.subnet_selectors = selectors().into());
    let facts = gather(&backend, &AccountSelector::Borrowed, &needs).await.0.unwrap().facts;
    assert_eq!(
        (facts.selected_subnets.as_ref(), cloud.count("subnets")),
        (Err(&Unread::BorrowedAccount), 0)
    );
}

#[test]
fn tags_that_no_subnet_could_have_are_refused() {
    let tag = |key: &str, value: &str| SubnetTags::new([(key.into(), value.into())].into());
    assert!(tag(&"k".repeat(128), &"é".repeat(255)).is_ok() && tag("k", "").is_ok());
    for (tags, cause) in [
        (SubnetTags::new([].into()), "1 to 50 tags"),
        (tag("", "v"), "key: use 1 to 128"),
        (tag(&"k".repeat(129), "v"), "key: use 1 to 128"),
        (tag("k", &"v".repeat(256)), "value: use 0 to 255"),
        (tag("k", "a\nb"), "printable"),
    ] {
        assert!(tags.unwrap_err().to_string().contains(cause), "{cause}");
    }
}
