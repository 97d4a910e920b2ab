use super::lines_used;

const CREDENTIALS: &str = "# keys\r\n[base]\r\nkey = one\r\n\r\n[other]\r\nkey = two\r\n";
const CONFIG: &str = "[profile team]\nSource_Profile = base # why\n[profile base]\n\
    source_profile=team\nsso_session=firm\n[sso-session firm]\nurl = three\n\
    [profile other]\nrole = four\n";

#[test]
fn an_edit_counts_for_the_profiles_that_it_can_reach() {
    let texts = [CREDENTIALS, CONFIG].map(String::from);
    for (old, new, counts) in [
        ("one", "1", true),
        ("three", "3", true),
        ("[profile team]", "[team]", true),
        ("two", "2", false),
        ("four\n", "4\n[profile new]\nkey = 5\n", false),
        ("# keys", "; keys", false),
        ("role = four", "role four", true),
        ("role = four", "  role = four", true),
        ("[other]", "[other", true),
    ] {
        let edited = texts.each_ref().map(|text| text.replace(old, new));
        assert_eq!(lines_used(&edited, "team") != lines_used(&texts, "team"), counts, "{new}");
    }
}
