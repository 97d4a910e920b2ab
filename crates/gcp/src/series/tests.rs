use zoneplan_core::Specification;

#[test]
fn what_is_doubtful_is_unknown() {
    let describe = |name: &str| {
        let mut specification = Specification::new(4, 16_384);
        super::describe(&name.parse().unwrap(), &mut specification);
        specification
    };
    assert_eq!(
        Vec::from_iter(describe("g2-standard-4").boot_disks.keys()),
        ["pd-balanced", "pd-ssd"]
    );
    assert_eq!(describe("m2-ultramem-208").spot, None);
}
