use super::*;

fn handle() -> AbortHandle {
    AbortHandle::new_pair().0
}

fn call(budget: &Arc<Budget>, peer: &Peer, amount: usize) -> Option<(Claim, AbortHandle)> {
    let call = handle();
    Some((budget.claim(peer, amount, Release::Call(call.clone())).ok()?, call))
}

#[test]
fn a_connection_gets_its_share_and_any_one_claim_fits_it() {
    let (budget, peer) = (Budget::new(100, 50), Peer::new(handle()));
    let stream = call(&budget, &peer, 6).unwrap();
    let huge = call(&budget, &peer, 1_000).unwrap();
    assert!(call(&budget, &peer, 1).is_none());
    huge.0.resize(43).unwrap();
    assert!(call(&budget, &peer, 1).is_some());
    drop((huge, stream));
    assert!(!budget.is_held_by(&peer) && budget.ledger().used == 0);
}

#[test]
fn the_greatest_holder_gives_way_and_an_equal_one_does_not() {
    let budget = Budget::new(100, 100);
    let [a, b, c] = [handle(), handle(), handle()].map(Peer::new);
    let [small, large] = [20, 40].map(|amount| call(&budget, &a, amount).unwrap());
    let other = call(&budget, &b, 40).unwrap();
    assert!(call(&budget, &c, 60).is_none());

    assert!(call(&budget, &c, 1).is_some());
    assert_eq!([&small, &large, &other].map(|held| held.1.is_aborted()), [false, true, false]);
    assert!(large.0.resize(1).is_err());
}

#[test]
fn a_connection_is_closed_only_when_it_has_no_call_to_give_up() {
    let (budget, closed) = (Budget::new(100, 100), handle());
    let (deaf, other) = (Peer::new(closed.clone()), Peer::new(handle()));
    let working = call(&budget, &deaf, 15).unwrap();
    let _answer = budget.claim(&deaf, 85, deaf.release()).unwrap();
    assert!(budget.overdraw(&deaf, 12).is_ok() && budget.overdraw(&deaf, 13).is_err());

    let _first = call(&budget, &other, 15).unwrap();
    assert!(working.1.is_aborted() && !closed.is_aborted());
    assert!(call(&budget, &other, 10).is_some() && closed.is_aborted());
}
