//! Wherever a test looks at a duration, the clock is paused, so it is exact and takes no time.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{join_all, try_join_all};
use tokio::time::{Instant, sleep, timeout};
use zoneplan_provider::{AccountSelector, Backend, Error, ErrorKind};

use crate::scripted::*;

/// Whether the answer is stale or what kind of error it is, and how long it took.
async fn timed(backend: &Backend, types: &str) -> (Result<bool, ErrorKind>, Duration) {
    let start = Instant::now();
    let answer = ask(backend, &AccountSelector::Only, "north", types).await;
    (answer.map(|(gathered, _)| gathered.stale).map_err(|error| error.kind), start.elapsed())
}

async fn warm() -> (Scripted, Backend) {
    let cloud = Scripted::default();
    let backend = cloud.backend(&["one"]);
    assert_eq!(
        timed(&backend, "a b").await,
        (Ok(false), LATENCY),
        "zones and offerings are asked together"
    );
    (cloud, backend)
}

fn made_up(round: usize, count: usize) -> String {
    (0..count).map(|number| format!("t{round}x{number} ")).collect()
}

async fn a_thousand_cold_requests_make_one_call() {
    for types in ["a", "a b c d e f g h i j"] {
        let cloud = Scripted::default();
        let backend = Arc::new(cloud.backend(&["one"]));
        let requests = (0..1_000).map(|_| {
            let backend = backend.clone();
            tokio::spawn(async move { timed(&backend, types).await.0 })
        });
        assert_eq!(try_join_all(requests).await.unwrap(), [Ok(false); 1_000]);
        assert_eq!((cloud.asked(), cloud.count("zones")), (vec![types.to_owned()], 1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_thousand_cold_requests_on_one_thread_make_one_call() {
    a_thousand_cold_requests_make_one_call().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn a_thousand_cold_requests_on_many_threads_make_one_call() {
    a_thousand_cold_requests_make_one_call().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 8)]
async fn a_call_on_another_thread_waits_for_all_of_a_requests_types() {
    let (cloud, types) = (Scripted::default(), made_up(0, 500));
    let backends = Vec::from_iter((0..10).map(|_| cloud.backend(&["one"])));
    let answers = join_all(backends.iter().map(|backend| timed(backend, &types))).await;
    assert!(answers.iter().all(|(answer, _)| answer.is_ok()));
    assert_eq!(cloud.count("offerings"), backends.len());
}

#[tokio::test(start_paused = true)]
async fn thousands_of_types_take_one_round_trip_in_calls_of_a_thousand() {
    let cloud = Scripted::default();
    assert_eq!(timed(&cloud.backend(&["one"]), &made_up(0, 2_500)).await, (Ok(false), LATENCY));
    let sizes = Vec::from_iter(cloud.asked().iter().map(|types| types.split(' ').count()));
    assert_eq!(sizes, [1_000, 1_000, 500]);
}

#[tokio::test(start_paused = true)]
async fn types_that_came_apart_are_refreshed_together_whether_offered_or_not() {
    let (cloud, backend) = warm().await;
    for types in ["c", "nowhere"] {
        sleep(TTL / 10).await;
        timed(&backend, types).await.0.unwrap();
    }
    for _ in 0..20 {
        sleep(TTL / 10).await;
        for types in ["nowhere", "c", "b", "a"] {
            assert_eq!(timed(&backend, types).await, (Ok(false), Duration::ZERO));
        }
    }
    assert_eq!(cloud.asked(), ["a b", "c", "nowhere", "a b c nowhere", "a b c nowhere"]);
}

#[tokio::test(start_paused = true)]
async fn a_type_that_goes_and_comes_back_is_believed_each_time() {
    let (cloud, backend) = warm().await;
    for is_gone in [true, false] {
        sleep(TTL).await;
        cloud.script.lock().offers_nothing = is_gone;
        for took in [LATENCY, Duration::ZERO] {
            let start = Instant::now();
            let (gathered, _) = ask(&backend, &AccountSelector::Only, "north", "a").await.unwrap();
            let offered = &gathered.facts.availability.offered;
            assert_eq!((offered.is_empty(), start.elapsed()), (is_gone, took));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_is_asked_about_once_whether_offered_or_not() {
    let (cloud, backend) = warm().await;
    join_all((0..100).map(|_| timed(&backend, "a c nowhere"))).await;
    let (gathered, _) =
        ask(&backend, &AccountSelector::Only, "north", "C nowhere b").await.unwrap();
    assert_eq!(format!("{:?}", gathered.facts.availability.offered.keys()), r#"["b", "c"]"#);
    assert_eq!(cloud.asked(), ["a b", "c nowhere"]);
}

#[tokio::test(start_paused = true)]
async fn one_listing_answers_for_every_type() {
    let cloud = Scripted::default();
    cloud.script.lock().lists_everything = true;
    let backend = cloud.backend(&["one"]);
    join_all([timed(&backend, "a"), timed(&backend, "b")]).await;
    assert_eq!(timed(&backend, "c nowhere").await, (Ok(false), Duration::ZERO));
    assert_eq!(cloud.asked(), ["*"]);
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_hangs_up_cancels_nothing() {
    let (cloud, backend) = warm().await;
    assert!(timeout(LATENCY / 2, timed(&backend, "c")).await.is_err());
    assert_eq!(timed(&backend, "c").await, (Ok(false), LATENCY / 2));
    assert_eq!(cloud.asked(), ["a b", "c"]);
}

#[tokio::test(start_paused = true)]
async fn steady_traffic_never_waits_and_idle_entries_are_not_refreshed() {
    let (cloud, backend) = warm().await;
    for _ in 0..20 {
        sleep(TTL / 10).await;
        assert_eq!(timed(&backend, "a").await, (Ok(false), Duration::ZERO));
    }
    assert_eq!(cloud.asked(), ["a b", "a", "a"]);
    assert_eq!(timed(&backend, "b").await, (Ok(false), LATENCY));
}

#[tokio::test(start_paused = true)]
async fn an_old_answer_stands_in_up_to_its_limit() {
    for kind in [ErrorKind::Failed, ErrorKind::Throttled] {
        let (cloud, backend) = warm().await;
        sleep(TTL).await;
        cloud.fail("", kind);
        assert_eq!(timed(&backend, "a").await, (Ok(true), LATENCY));
        assert_eq!(timed(&backend, "a").await, (Ok(true), Duration::ZERO));
        assert_eq!(timed(&backend, "a c").await.0, Err(kind), "a failure is not \"not offered\"");
        sleep(TTL * 23).await;
        assert_eq!(timed(&backend, "a").await.0, Err(kind));
        cloud.script.lock().errors.clear();
        assert_eq!(timed(&backend, "a c").await.0, Ok(false));
    }
}

#[tokio::test(start_paused = true)]
async fn a_hung_cloud_keeps_only_the_first_callers_waiting_and_only_briefly() {
    let (cloud, backend) = warm().await;
    sleep(TTL).await;
    cloud.script.lock().hangs = Some(String::new());
    assert_eq!(timed(&backend, "a").await, (Ok(true), SECOND));
    for _ in 0..100 {
        assert_eq!(timed(&backend, "a").await, (Ok(true), Duration::ZERO));
        sleep(SECOND * 10).await;
    }
    assert_eq!(timed(&backend, "c").await.0, Err(ErrorKind::Failed));
}

#[tokio::test(start_paused = true)]
async fn rejected_credentials_are_never_papered_over() {
    let (cloud, backend) = warm().await;
    sleep(TTL).await;
    cloud.fail("", ErrorKind::Rejected);
    assert_eq!(timed(&backend, "a").await.0, Err(ErrorKind::Rejected));
    cloud.fail("", ErrorKind::Failed);
    sleep(SECOND).await;
    assert_eq!(
        timed(&backend, "a").await.0,
        Err(ErrorKind::Failed),
        "nor by an outage that follows"
    );
}

#[tokio::test(start_paused = true)]
async fn an_outage_causes_no_storm() {
    let (cloud, backend) = warm().await;
    cloud.fail("", ErrorKind::Throttled);
    for number in 0..6_000 {
        let _ = timed(&backend, &format!("t{number}")).now_or_never();
        sleep(SECOND / 100).await;
    }
    let calls = cloud.asked().len();
    assert!((8..30).contains(&calls), "{calls} calls in a minute");
}

#[tokio::test(start_paused = true)]
async fn endless_distinct_types_keep_under_the_rate_and_are_all_answered() {
    let (cloud, backend) = warm().await;
    let backend = &backend;
    let callers = (0..2_000).map(|number| async move {
        sleep(SECOND / 100 * number).await;
        timed(backend, &format!("t{number}")).await
    });
    assert!(join_all(callers).await.iter().all(|(answer, took)| answer.is_ok() && *took < SECOND));
    let calls = cloud.asked().len();
    assert!(calls <= 30 + 6 * 21, "{calls} calls in 20 seconds");
}

#[tokio::test(start_paused = true)]
async fn a_hung_account_or_region_delays_and_crowds_out_no_other() {
    for (hung, account, region) in [("one", "two", "north"), ("north", "one", "south")] {
        let cloud = Scripted::default();
        cloud.script.lock().hangs = Some(hung.into());
        let backend = Backend::Live(Box::new(
            cloud.accounts(&["one", "two"], &cache(|options| options.max_waiting = 5)),
        ));
        let one = named("one");
        let mut stuck = Box::pin(join_all((0..5).map(|_| ask(&backend, &one, "north", "a"))));
        assert!(timeout(SECOND, &mut stuck).await.is_err());

        let start = Instant::now();
        assert_eq!(ask(&backend, &one, "north", "").await.unwrap_err().kind, ErrorKind::Overloaded);
        ask(&backend, &named(account), region, "a").await.unwrap();
        assert_eq!(start.elapsed(), LATENCY);
    }
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_a_provider_is_one_failure() {
    let (cloud, backend) = warm().await;
    cloud.script.lock().panics = true;
    assert_eq!(timed(&backend, "c").await.0, Err(ErrorKind::Failed));
    cloud.script.lock().panics = false;
    assert_eq!(timed(&backend, "c").await.0, Ok(false));
}

#[tokio::test(start_paused = true)]
async fn a_region_that_fails_and_is_not_listed_is_unknown() {
    let cloud = Scripted::default();
    let backend = cloud.backend(&["one"]);
    for (region, kind) in [("south", ErrorKind::Failed), ("nowhere", ErrorKind::UnknownRegion)] {
        cloud.fail(region, ErrorKind::Failed);
        assert_eq!(
            ask(&backend, &AccountSelector::Only, region, "a").await.unwrap_err().kind,
            kind
        );
    }
}

#[tokio::test(start_paused = true)]
async fn made_up_types_and_regions_cannot_grow_it_without_bound() {
    let (cloud, cache) = (Scripted::default(), cache(|options| options.max_bytes = 4 << 20));
    let backend = Backend::Live(Box::new(cloud.accounts(&["one"], &cache)));
    for round in 0..30 {
        ask(&backend, &AccountSelector::Only, "north", &made_up(round, 500)).await.unwrap();
        assert_eq!(timed(&backend, "a").await.0, Ok(false));
    }
    assert_eq!(
        cloud.asked().iter().filter(|types| *types == "a").count(),
        1,
        "a type in use outlives the flood"
    );
    assert!(cache.bytes() < 3 << 20);
    for round in 0..30 {
        ask(&backend, &AccountSelector::Only, &format!("r{round}"), &made_up(round, 500))
            .await
            .unwrap();
    }
    // They fill the eighth of the bound that is theirs, and no more.
    assert!((512 << 10..1 << 20).contains(&cache.bytes()));

    let flood = join_all((0..1_000).map(async |number| {
        ask(&backend, &AccountSelector::Only, &format!("x{number}"), "").await
    }))
    .await;
    assert!((200..250).contains(&flood.iter().filter(|answer| answer.is_ok()).count()));
}

#[tokio::test(start_paused = true)]
async fn an_old_answer_stands_in_when_the_callers_deadline_is_near() {
    let (cloud, backend) = warm().await;
    sleep(TTL).await;
    cloud.hang("");
    let start = Instant::now();
    let mut account =
        backend.account(&AccountSelector::Only, Some(start + SECOND / 5)).await.unwrap();
    let gathered = account.facts(&needs("north", "a")).await.unwrap();
    assert_eq!((gathered.stale, start.elapsed()), (true, SECOND / 5));
}

#[tokio::test(start_paused = true)]
async fn a_lasting_refusal_is_not_hidden_by_an_old_answer() {
    let (cloud, backend) = warm().await;
    sleep(TTL).await;
    cloud.fail("", ErrorKind::Refused);
    for _ in 0..10 {
        assert_eq!(timed(&backend, "a").await.0, Err(ErrorKind::Refused));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_bars_old_answers_until_the_next_new_one_however_busy_the_cache_is() {
    let (cloud, cache) = (Scripted::default(), cache(|options| options.max_bytes = 4 << 20));
    let names = Vec::from_iter((0..200).map(|number| format!("a{number}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let backend = Backend::Live(Box::new(cloud.accounts(&names, &cache)));
    let is_stale = async |name| {
        let answer = ask(&backend, &named(name), "north", "a").await;
        answer.map(|(gathered, _)| gathered.stale).map_err(|error| error.kind)
    };
    assert_eq!(is_stale("a0").await, Ok(false));
    sleep(TTL).await;
    cloud.fail("offerings", ErrorKind::Rejected);
    assert_eq!(is_stale("a0").await, Err(ErrorKind::Rejected));

    // The others push out its backoff, but not its answer.
    cloud.fail("offerings", ErrorKind::Failed);
    for name in names[1..].iter().chain(&["a0"]) {
        assert_eq!(is_stale(name).await, Err(ErrorKind::Failed), "{name}");
    }

    cloud.script.lock().errors.clear();
    sleep(SECOND).await;
    assert_eq!(is_stale("a0").await, Ok(false));
    sleep(TTL).await;
    cloud.fail("offerings", ErrorKind::Failed);
    assert_eq!(is_stale("a0").await, Ok(true));
}

#[tokio::test(start_paused = true)]
async fn a_lasting_failure_does_not_wait_for_a_call_that_hangs() {
    for (fails, hangs, wait) in
        [("zones", "offerings", LATENCY), ("offerings", "zones", LATENCY + SECOND)]
    {
        let cloud = Scripted::default();
        cloud.fail(fails, ErrorKind::Rejected);
        cloud.hang(hangs);
        assert_eq!(timed(&cloud.backend(&["one"]), "a").await, (Err(ErrorKind::Rejected), wait));
    }
}

#[tokio::test(start_paused = true)]
async fn an_older_call_that_ends_leaves_a_newer_retry_after() {
    for older_fails in [false, true] {
        let (cloud, backend) = warm().await;
        cloud.script.lock().slow = Some(("c", SECOND * 2));
        cloud.fail_with("d", Error::throttled("scripted", Some(SECOND * 60)));
        if older_fails {
            cloud.fail("c", ErrorKind::Failed);
        }
        let newer = sleep(SECOND).then(|()| timed(&backend, "d"));
        let (older, newer) = tokio::join!(timed(&backend, "c"), newer);
        assert_eq!((older.0.is_err(), newer.0), (older_fails, Err(ErrorKind::Throttled)));

        sleep(SECOND * 50).await;
        assert_eq!(timed(&backend, "e").await, (Err(ErrorKind::Throttled), Duration::ZERO));
        assert_eq!(cloud.asked(), ["a b", "c", "d"]);
        sleep(SECOND * 10).await;
        assert_eq!(timed(&backend, "e").await.0, Ok(false));
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_holds_for_the_whole_account_where_the_cloud_counts_so() {
    for is_whole in [false, true] {
        let (cloud, backend, _) = observed();
        cloud.script.lock().throttles_whole_account = is_whole;
        cloud.fail_with("north", Error::throttled("scripted", Some(SECOND * 30)));
        ask(&backend, &named("one"), "north", "a").await.unwrap_err();

        let south = ask(&backend, &named("one"), "south", "a").await;
        assert_eq!(south.err().map(|it| it.kind), is_whole.then_some(ErrorKind::Throttled));
        assert_eq!(cloud.count("south") == 0, is_whole);
        ask(&backend, &named("two"), "south", "a").await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_zones_health_is_known_within_about_five_minutes() {
    let (cloud, backend) = warm().await;
    cloud.script.lock().zone_is_down = true;
    let start = Instant::now();
    let is_down = async || {
        let (gathered, _) = ask(&backend, &AccountSelector::Only, "north", "a").await.unwrap();
        gathered.facts.zones[0].unavailable
    };
    while !is_down().await {
        sleep(SECOND).await;
    }
    assert_eq!(start.elapsed(), SECOND * 301);
    assert_eq!(cloud.asked(), ["a b"], "the offerings are not fetched with it");
}

#[tokio::test(start_paused = true)]
async fn a_miss_does_not_wait_for_the_refresh_of_other_types() {
    let (cloud, backend) = warm().await;
    sleep(TTL * 4 / 5).await;
    cloud.script.lock().slow = Some(("a", SECOND * 10));
    assert_eq!(timed(&backend, "a c").await, (Ok(false), LATENCY));
    assert_eq!(cloud.asked(), ["a b", "c", "a"]);
}

#[tokio::test(start_paused = true)]
async fn each_page_counts_against_the_rate_limit() {
    let cloud = Scripted::default();
    cloud.script.lock().further_pages = 89;
    let (answer, took) = timed(&cloud.backend(&["one"]), "a").await;
    // 30 pages at once, and the other 60 at six a second.
    assert_eq!((answer, took.as_secs_f64().round()), (Ok(false), 10.0));
}

#[tokio::test(start_paused = true)]
async fn calls_that_time_out_or_panic_are_counted() {
    let (cloud, backend, observed) = observed();
    let one = named("one");
    ask(&backend, &one, "north", "a").await.unwrap();
    cloud.hang("b");
    ask(&backend, &one, "north", "b").await.unwrap_err();
    assert_eq!(*observed.failures.lock(), [ErrorKind::Failed]);
    cloud.script.lock().panics = true;
    ask(&backend, &one, "north", "c").await.unwrap_err();
    assert_eq!(*observed.failures.lock(), [ErrorKind::Failed; 2]);
}

#[tokio::test(start_paused = true)]
async fn made_up_types_evict_no_real_one_however_long_it_is_idle() {
    let (cloud, cache) = (Scripted::default(), cache(|options| options.max_bytes = 4 << 20));
    let backend = Backend::Live(Box::new(cloud.accounts(&["one", "two"], &cache)));
    let accounts = [named("one"), named("two")];
    let ask_both = || try_join_all(accounts.iter().map(|it| ask(&backend, it, "north", "a b")));
    ask_both().await.unwrap();
    for round in 0..40 {
        ask(&backend, &accounts[0], "north", &made_up(round, 500)).await.unwrap();
    }
    let (calls, start) = (cloud.asked().len(), Instant::now());
    assert!(ask_both().await.unwrap().iter().all(|(gathered, _)| !gathered.stale));
    assert_eq!((cloud.asked().len(), start.elapsed()), (calls, Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn made_up_regions_cost_few_calls_and_starve_no_real_one() {
    let cloud = Scripted::default();
    let backend = cloud.backend(&["one"]);
    let mut regions: Vec<String> = (0..200).map(|number| format!("x{number}")).collect();
    regions.iter().for_each(|region| cloud.fail(region, ErrorKind::Failed));
    regions.push("north".into());

    let start = Instant::now();
    let asked = regions.iter().map(|region| ask(&backend, &AccountSelector::Only, region, "a"));
    let mut answers = join_all(asked).await;
    answers.pop().unwrap().unwrap();
    assert!(answers.into_iter().all(|it| it.unwrap_err().kind == ErrorKind::UnknownRegion));
    assert_eq!((cloud.count("one"), start.elapsed()), (2 * 16 + 1 + 2, LATENCY * 3));
}

#[tokio::test(start_paused = true)]
async fn what_providers_keep_for_regions_is_inside_the_bound() {
    let (cloud, cache) = (Scripted::default(), cache(|options| options.max_bytes = 2 << 20));
    cloud.script.lock().bytes_per_region = 30_000;
    let names = Vec::from_iter((0..150).map(|number| format!("a{number}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let backend = Backend::Live(Box::new(cloud.accounts(&names, &cache)));
    for name in &names {
        for region in ["north", "south"] {
            ask(&backend, &named(name), region, "a b c d e").await.unwrap();
        }
    }
    assert!((1 << 20..=2 << 20).contains(&cache.bytes()));
    // An eighth of the bound holds eight of them, and those are the latest.
    let kept = cloud.script.lock().kept.clone();
    assert_eq!(kept.len(), 8, "{kept:?}");
    assert!(kept.contains(&["a149".into(), "south".into()]));
}
