//! Assertions on reports and files.

pub fn holds(haystack: impl AsRef<[u8]>, needle: impl AsRef<[u8]>) -> bool {
    haystack
        .as_ref()
        .windows(needle.as_ref().len())
        .any(|window| window == needle.as_ref())
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

#[track_caller]
pub fn assert_omits(text: impl AsRef<[u8]>, parts: &[&str]) {
    for part in parts {
        assert!(
            !holds(&text, part),
            "did not expect {part:?} in:\n{}",
            String::from_utf8_lossy(text.as_ref())
        );
    }
}
