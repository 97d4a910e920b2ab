use std::time::Duration;

use tokio::sync::mpsc::unbounded_channel;

use super::*;

#[tokio::test]
async fn a_result_waits_for_one_new_request_at_most() {
    let (queue, order) = (Queue::new(INLINE, 1), std::cell::RefCell::new(String::new()));
    let work = async |(name, holding)| {
        let _turn = queue.turn(holding).await;
        order.borrow_mut().push(name);
        tokio::task::yield_now().await;
    };
    let requests = "abcd".chars().map(|name| (name, Holding::Request));
    futures::future::join_all(requests.chain([('R', Holding::Result)]).map(work)).await;
    assert_eq!(order.take(), "abRcd");
}

#[tokio::test(flavor = "multi_thread")]
async fn long_work_holds_up_no_shorter_work_and_stops_when_its_call_is_dropped() {
    let (events, mut seen) = unbounded_channel();
    let endless = move |budget: &Budget| {
        events.send("started").unwrap();
        while !budget.is_stopped() && !events.is_closed() {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = events.send("stopped");
    };
    let scenario = async {
        let long = Work::new(CpuCost(usize::MAX));
        let turns = QUEUES[1].turns.available_permits();
        let calls = futures::future::join_all((0..turns).map(|_| long.run(endless.clone())));
        let shorter = async {
            for _ in 0..turns {
                assert_eq!(seen.recv().await, Some("started"));
            }
            for size in [1, 1_000] {
                assert_eq!(Work::new(CpuCost(size)).run(move |_| size).await, size);
                assert_eq!(CpuCost(size).run(|| size).await, size);
            }
        };
        tokio::select! {
            _ = calls => panic!("the long work ended by itself"),
            () = shorter => {}
        }
        assert_eq!(seen.recv().await, Some("stopped"));
    };
    tokio::time::timeout(Duration::from_secs(60), scenario).await.expect("no work hangs");
}
