use super::is_whole;

const ANSWER: &str = "<?xml version=\"1.0\"?>\n<R xmlns=\"x\">\n <requestId>1</requestId>\n \
                      <aSet><item><b>m5</b><c/></item><item><b>m6</b></item></aSet>\n</R>\n";

#[test]
fn only_a_whole_answer_passes() {
    assert!(is_whole(ANSWER) && is_whole("<R><aSet/></R>"));
    for end in 0..ANSWER.trim_end().len() {
        assert!(!is_whole(&ANSWER[..end]), "cut at {end}");
    }
    for flawed in [
        "<R><aSet/><Errors><Error/></Errors></R>",
        "<R><aSet>noise</aSet></R>",
        "<R><aSet><item/>m5.large</aSet></R>",
        "<R><aSet><item><b>m5</c></item></aSet></R>",
        "<R><aSet><item></aSet></R>",
        "<R><aSet/></R><R><aSet/></R>",
    ] {
        assert!(!is_whole(flawed), "{flawed}");
    }
}
