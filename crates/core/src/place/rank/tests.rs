use super::*;

#[test]
fn hashes_match_sha256sum() {
    assert_eq!(hash("shop", "use1-az1"), 0x5ba6_2394_9c99_682f);
    assert_eq!(hash("shop", "gpu"), 0x0e88_c822_a296_e7e9);
}

#[test]
fn orders_are_pinned() {
    let zones = ["a", "b", "c", "d", "e"].map(|name| Zone::new(name.parse().unwrap()));
    let cluster = "shop".parse().unwrap();
    let mut ranks = Ranks::new(Some(&cluster), &zones);
    let all = (0..5).collect();
    assert_eq!(ranks.order(all), [0, 3, 2, 1, 4]);
    assert_eq!(ranks.pick(&"gpu".parse().unwrap(), all, 2), [3, 2].into_iter().collect());
}
