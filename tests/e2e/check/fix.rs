//! `--fix` changes zones, and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use serde_json::json;

use super::samples::{eksctl, shoot};
use super::{assert_says, check_in};
use crate::harness::{Outcome, Setup};

const FIX: &str = "--fix --snapshot builtin";

/// The run, and the file after it.
fn fix(text: &str) -> (Outcome, String) {
    let setup = Setup::new();
    (check_in(&setup, FIX, text), fs::read_to_string(setup.path("file.yaml")).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_fix_keeps_every_other_byte_and_the_mode_and_follows_a_link() {
    let file = |zone: &str| {
        let rest = format!(
            "availabilityZones: &all [1a, 1b, 1d] # café\nnodeGroups:\n- name: a\n  \
             instanceType: inf2.xlarge\n  availabilityZones:\n  - 1a\n  - '{zone}'  # why"
        );
        format!("\u{feff}{}", eksctl(&rest).replace('\n', "\r\n"))
    };
    let setup = Setup::new();
    setup.write("real/cluster.yaml", file("1d"));
    let real = setup.path("real/cluster.yaml");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink(&real, setup.path("link.yaml")).unwrap();

    let out = setup.run(&format!("check link.yaml {FIX}"), "").success();
    assert_says(
        &out,
        "fixed: shop: node group a gets us-east-1b instead of us-east-1d\n  --> link.yaml:10:5",
    );
    assert_eq!(fs::read_to_string(&real).unwrap(), file("1b"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(setup.path("link.yaml").is_symlink());
    assert_eq!(fs::read_dir(setup.path("real")).unwrap().count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_zones_of_a_cluster_change_together_with_those_of_its_groups() {
    let file = |zone: &str, machine_type: &str| {
        eksctl(&format!(
            "availabilityZones: [1a, {zone}]\n\
             nodeGroups: [{{name: a, instanceType: {machine_type}, availabilityZones: [1a, {zone}]}}]"
        ))
    };
    let (outcome, fixed) = fix(&file("1e", "m6i.large"));
    assert_eq!((outcome.code, fixed), (0, file("1b", "m6i.large")));

    let (outcome, fixed) = fix(&file("1e", "m4.large"));
    assert_eq!((outcome.code, fixed), (0, file("1b", "m4.large")));

    let anchored = file("1e", "m4.large").replace("[us-east-1a, us-east-1e]}", "[&z us-east-1e]}");
    let (outcome, left) = fix(&anchored);
    assert_eq!((outcome.code, left), (1, anchored));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_zone_with_no_subnet_gives_way_to_one_that_has() {
    let file = |zone: &str| {
        eksctl(&format!(
            "availabilityZones: [1a, 1b, 1c]\nnodeGroups: [{{name: a, availabilityZones: [1a, {zone}]}}]"
        ))
    };
    let (outcome, fixed) = fix(&file("1d"));
    assert_eq!((outcome.code, fixed), (0, file("1b")));

    let worker = |zones| format!("{:#}", shoot("shop", "us-east-1", "m6i.large", zones));
    let (outcome, fixed) = fix(&worker("af"));
    assert_eq!((outcome.code, fixed), (0, worker("ab")));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_be_fixed_is_listed_and_left() {
    let mut running = shoot("shop", "us-east-1", "m6i.large", "ae");
    running["status"] = json!({"seedName": "aws"});
    let group =
        "nodeGroups:\n- &a {name: a, instanceType: inf2.xlarge, availabilityZones: [1a, 1d]}";
    for (text, code, cause) in [
        (running.to_string(), 1, "the cluster is running"),
        (
            eksctl(&format!("{group}\n- {{<<: *a, name: b, instanceType: m5.large}}")),
            1,
            "its zones are shared",
        ),
        (eksctl(&group.replace("inf2", "inf99")), 1, "no change to a list of zones"),
        (eksctl(&format!("{group}\n---\n[cut")), 2, "the file has errors"),
    ] {
        let (outcome, after) = fix(&text);
        assert_says(&outcome.out, &format!("not fixed: {cause}"));
        assert_eq!((outcome.code, after), (code, text));
    }

    let (setup, text) =
        (Setup::new(), eksctl(&format!("availabilityZones: [1a, 1b, 1d]\n{group}")));
    let unasked = check_in(&setup, "--fix", &text);
    assert_says(&unasked.err, "pass --live or --providers, or --snapshot");
    assert_eq!(
        (unasked.code, fs::read_to_string(setup.path("file.yaml")).unwrap()),
        (2, text.clone())
    );
    assert_says(&setup.run(&format!("check - {FIX}"), &text).err, "cannot be fixed: it is no file");
}

/// A file with a problem that `--fix` solves.
fn fixable(setup: &Setup, name: &str) -> (PathBuf, String) {
    let text = shoot("shop", "us-east-2", "c5ad.large", "ac").to_string();
    setup.write(name, &text);
    (setup.path(name), text)
}

/// An ACL as Linux stores it, by which the owner and the user 1234 may write, and nobody else may read.
fn acl() -> Vec<u8> {
    let entries = [
        (0x01_u16, 6_u16, u32::MAX),
        (0x02, 6, 1234),
        (0x04, 0, u32::MAX),
        (0x10, 6, u32::MAX),
        (0x20, 0, u32::MAX),
    ];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    2_u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_file_keeps_its_acl_and_does_not_gain_that_of_its_folder() {
    const ACL: &str = "system.posix_acl_access";
    let setup = Setup::new();
    let [(with, _), (without, _)] =
        ["f/with.json", "f/without.json"].map(|name| fixable(&setup, name));
    xattr::set(&with, ACL, &acl()).unwrap();
    let state = || {
        [&with, &without]
            .map(|path| (xattr::get(path, ACL).unwrap(), path.metadata().unwrap().mode()))
    };
    let before = state();
    assert_says(&setup.run(&format!("check f/with.json {FIX}"), "").success(), "Made 1 change");
    xattr::set(setup.path("f"), "system.posix_acl_default", &acl()).unwrap();
    assert_says(&setup.run(&format!("check f {FIX}"), "").success(), "Made 1 change");
    assert_eq!((state(), before[0].0.is_some()), (before.clone(), true));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_is_read_only_or_has_other_links_or_another_encoding_is_left() {
    let setup = Setup::new();
    let [(locked, text), (linked, _), (wide, _)] =
        ["locked", "linked", "wide"].map(|name| fixable(&setup, name));
    fs::set_permissions(&locked, Permissions::from_mode(0o444)).unwrap();
    fs::hard_link(&linked, setup.path("twin")).unwrap();
    fs::write(
        &wide,
        Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();
    for (path, cause) in [(locked, "read-only"), (linked, "other hard links"), (wide, "not UTF-8")]
    {
        let before = fs::read(&path).unwrap();
        let outcome = setup.run(&format!("check {} {FIX}", path.display()), "");
        assert_says(&outcome.err, cause);
        assert_says(&outcome.out, "not fixed: the file could not be written");
        assert_eq!((outcome.code, fs::read(&path).unwrap()), (2, before));
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs root, to give a file away: tests/run"]
async fn as_root_a_file_keeps_its_owner_and_group_or_is_left() {
    let mut setup = Setup::new();
    let (path, text) = fixable(&setup, "f/a.json");
    chown(&path, Some(1234), Some(5678)).unwrap();
    setup.run(&format!("check f {FIX}"), "").success();
    assert_eq!(path.metadata().map(|file| (file.uid(), file.gid())).unwrap(), (1234, 5678));

    // Another member of the group may write the file, but cannot make one for its owner.
    fs::write(&path, &text).unwrap();
    let copy = setup.path("zoneplan");
    fs::hard_link(&setup.program, &copy)
        .or_else(|_| fs::copy(&setup.program, &copy).map(drop))
        .unwrap();
    setup.program = copy;
    for (name, mode) in [("", 0o755), ("f", 0o777), ("f/a.json", 0o660)] {
        fs::set_permissions(setup.path(name), Permissions::from_mode(mode)).unwrap();
    }
    let outcome = Outcome::of(
        setup.command().uid(4321).gid(5678).args(format!("check f {FIX}").split(' ')),
        "",
    );
    assert_says(&outcome.err, "its owner and group cannot be kept");
    assert_eq!(
        (fs::read_to_string(&path).unwrap(), fs::read_dir(setup.path("f")).unwrap().count()),
        (text, 1)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_zone_ids_of_another_region_allow_no_fix_by_the_snapshots_names() {
    let file = eksctl(
        "availabilityZones: [1a, 1b, 1d]\n\
         nodeGroups: [{name: a, instanceType: inf2.xlarge, availabilityZones: [1d]}]",
    );
    let (setup, zone) = (Setup::new(), json!({"ZoneName": "us-east-2a", "ZoneId": "use2-az1"}));
    setup.write("ids.json", json!({"AvailabilityZones": [zone]}).to_string());
    let out = check_in(&setup, "--fix --zone-ids ids.json", &file).out;
    assert_says(&out, "not fixed: --zone-ids does not list the zones of its region");
    assert_eq!(fs::read_to_string(setup.path("file.yaml")).unwrap(), file);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_is_killed_leaves_a_draft_only_until_the_next() {
    let (setup, text) = (
        Setup::new(),
        fs::read_to_string(crate::harness::repository("examples/eksctl.yaml")).unwrap(),
    );
    let files = || fs::read_dir(setup.path("fleet")).unwrap().count();
    for is_fixed_by_hand in [false, true] {
        setup.write("fleet/a.yaml", text.clone() + &"# padding\n".repeat(1_000));
        // The kernel ends a process that writes past this limit.
        let script = format!("ulimit -c 0 -f 1; exec \"$0\" check fleet {FIX}");
        let mut killed = std::process::Command::new("bash");
        killed.current_dir(setup.path("")).args(["-c", &script]).arg(&setup.program);
        assert_eq!((killed.output().unwrap().status.code(), files()), (None, 2));
        if is_fixed_by_hand {
            setup.write("fleet/a.yaml", text.replace("g5.", "g6e."));
        }
        setup.run(&format!("check fleet {FIX}"), "");
        assert_eq!(files(), 1);
    }
}
