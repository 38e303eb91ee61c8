//! Values that are secrets by their form alone: vendors' tokens, JWTs and private keys. Entropy is
//! no evidence.

use std::ops::Range;

use super::vendors::{Piece, VENDORS, Vendor};
use super::wrapped;
use crate::syntax::{find as find_text, run_end, run_start};
use crate::values::placeholder::jwt::{Jwt, is_base64url};
use crate::values::placeholder::stand_in::plain_form;

/// No token is shorter, so the search can take steps of this size.
const SHORTEST: usize = 16;
/// No private key is longer.
const LONGEST_KEY: usize = 16_384;

static IS_TOKEN_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'_' | b'.' | b':' | b'/' | b'+' | b'=' | b'~');
        byte += 1;
    }
    table
};

/// For each first byte of a vendor's prefix, a bit for each second byte.
static OPENINGS: [u128; 128] = {
    let mut table = [0; 128];
    let mut vendors = VENDORS;
    while let [vendor, others @ ..] = vendors {
        let prefix = vendor.prefix.as_bytes();
        table[prefix[0] as usize] |= 1 << prefix[1];
        vendors = others;
    }
    table
};

/// Where a token is, and what kind it is.
type Token = (Range<usize>, &'static str);

/// The tokens in a text.
pub(crate) fn find(text: &[u8]) -> Vec<Token> {
    find_as_of(text, u8::MAX)
}

/// Whether a text holds a token that this edition of the rules knew.
pub(crate) fn holds_token(text: &[u8], edition: u8) -> bool {
    !find_as_of(text, edition).is_empty()
}

fn find_as_of(text: &[u8], edition: u8) -> Vec<Token> {
    let length = text.len();
    let mut found = Vec::new();
    let mut unwrapped_to = 0;
    let mut at = SHORTEST - 1;
    while at < length {
        if !IS_TOKEN_BYTE[text[at] as usize] {
            at += SHORTEST;
            continue;
        }
        let run = run_around(text, at);
        at = run.end + SHORTEST;
        if run.end - run.start < SHORTEST {
            continue;
        }
        for (span, what) in find_in_run(&text[run.clone()], edition) {
            found.push((run.start + span.start..run.start + span.end, what));
        }
        if run.start >= unwrapped_to
            && let Some((span, inner)) = wrapped::decode(text, run)
        {
            unwrapped_to = span.end;
            found.extend(
                find_as_of(&inner, edition)
                    .first()
                    .map(|(_, what)| (span, *what)),
            );
        }
    }
    find_private_keys(text, &mut found);
    found
}

/// The run of bytes that a token may hold, around an offset.
fn run_around(text: &[u8], at: usize) -> Range<usize> {
    let length = text.len();
    let mut run = at..at;
    while run.start > 0 && IS_TOKEN_BYTE[text[run.start - 1] as usize] {
        run.start -= 1;
    }
    while run.end < length && IS_TOKEN_BYTE[text[run.end] as usize] {
        run.end += 1;
    }
    run
}

fn find_in_run(run: &[u8], edition: u8) -> Vec<Token> {
    let mut found = Vec::new();
    // Trying each `ey` of one long word for a JWT would take quadratic time.
    let mut no_jwt_before = 0;
    let mut is_in_word = false;
    let mut at = 0;
    while at + SHORTEST <= run.len() {
        let is_letter = matches!(run[at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9');
        let mut token = None;
        if !(is_in_word && is_letter) {
            if OPENINGS[run[at] as usize] >> run[at + 1] & 1 == 1 {
                token = vendor_token(run, at, edition);
            }
            if token.is_none()
                && at >= no_jwt_before
                && matches!(run[at..], [b'e', b'y' | b'w', ..])
            {
                let real = Jwt::at(&run[at..]).filter(|jwt| jwt.placeholder().is_none());
                token = real.map(|jwt| (at..at + jwt.length, "a JWT"));
                no_jwt_before = run_end(run, at, is_base64url);
            }
        }
        is_in_word = is_letter;
        match token {
            Some(token) => {
                at = token.0.end;
                found.push(token);
            }
            None => at += 1,
        }
    }
    found.extend(mailchimp_key(run));
    if edition >= 2 {
        found.extend(entra_secret(run));
    }
    found
}

/// Three characters, `7Q~` or `8Q~`, and 31 to 34 more.
fn entra_secret(run: &[u8]) -> Option<Token> {
    if !run.contains(&b'~') {
        return None;
    }
    let is_part = |byte: u8| is_base64url(byte) || matches!(byte, b'.' | b'~');
    let mark = find_text(run, b"8Q~").or_else(|| find_text(run, b"7Q~"))?;
    let span = run_start(run, mark, is_part)..run_end(run, mark, is_part);
    // A sentence's full stop may follow.
    let fits = mark - span.start == 3 && (37..=41).contains(&span.len());
    fits.then_some((span, "a Microsoft Entra secret"))
}

/// Known by its end: 32 hex digits and a data centre.
fn mailchimp_key(run: &[u8]) -> Option<Token> {
    // A sentence may end with it.
    let run = run.strip_suffix(b".").unwrap_or(run);
    let ([key @ .., b'1'..=b'9', b'0'..=b'9'] | [key @ .., b'1'..=b'9']) = run else {
        return None;
    };
    let key = key.strip_suffix(b"-us")?;
    let start = run_start(key, key.len(), |byte| byte.is_ascii_hexdigit());
    (key.len() - start == 32).then_some((start..run.len(), "a Mailchimp key"))
}

fn vendor_token(run: &[u8], start: usize, edition: u8) -> Option<Token> {
    for vendor in VENDORS {
        let prefix = vendor.prefix.as_bytes();
        if prefix[0] == run[start]
            && prefix[1] == run[start + 1]
            && vendor.editions.contains(&edition)
            && let Some(end) = vendor.end(run, start)
        {
            return Some((start..end, vendor.what));
        }
    }
    None
}

impl Vendor {
    /// The end of its token, if one starts here.
    fn end(&self, run: &[u8], start: usize) -> Option<usize> {
        run[start..].strip_prefix(self.prefix.as_bytes())?;
        let mut at = start + self.prefix.len();
        for piece in self.pieces {
            at = match *piece {
                Piece::Text(text) => run[at..]
                    .starts_with(text.as_bytes())
                    .then_some(at + text.len())?,
                Piece::Run(class, least, most) => {
                    let end = run_end(&run[..run.len().min(at + most)], at, class);
                    (end - at >= least).then_some(end)?
                }
                Piece::Before(test) => test(&run[..start]).then_some(at)?,
            };
        }
        let goes_on = run.get(at).is_some_and(u8::is_ascii_alphanumeric);
        // In megabytes of base64, any short prefix turns up by chance.
        let is_chance = self.prefix.len() < 5 && ends_in_base64(&run[..start]);
        (!goes_on && !is_chance && !is_example(&run[start + self.prefix.len()..at])).then_some(at)
    }
}

fn ends_in_base64(text: &[u8]) -> bool {
    let Some(last) = text.last_chunk::<32>() else {
        return false;
    };
    let signs = last.iter().filter(|byte| !byte.is_ascii_alphanumeric());
    let capitals = last.iter().filter(|byte| byte.is_ascii_uppercase());
    signs.count() < 5 && capitals.count() > 5 && !last.ends_with(b"=")
}

/// Whether a key is such as documentation shows, or is a placeholder in a key's shape.
fn is_example(key: &[u8]) -> bool {
    let mut last = key.iter().rev().take(12);
    key.ends_with(b"EXAMPLE")
        || last.all(|byte| matches!(byte, b'x' | b'X' | b'0'))
        || plain_form(key).is_some()
}

fn find_private_keys(text: &[u8], found: &mut Vec<Token>) {
    const DASHES: &[u8] = b"-----";
    let step = DASHES.len();
    let length = text.len();
    let mut at = step - 1;
    while at < length {
        if text[at] != b'-' {
            at += step;
            continue;
        }
        let start = run_start(text, at, |byte| byte == b'-');
        let label = run_end(text, at, |byte| byte == b'-');
        at = label + step;
        if !text[label..].starts_with(b"BEGIN ") {
            continue;
        }
        let label_end = run_end(&text[..length.min(label + 48)], label, |byte| byte != b'-');
        if find_text(&text[label..label_end], b"PRIVATE KEY").is_none() {
            continue;
        }
        let content = run_end(text, label_end, |byte| byte == b'-');
        let window = &text[content..length.min(content + LONGEST_KEY)];
        let key = &window[..find_text(window, DASHES).unwrap_or(window.len())];
        // A manual may show the frame with no key in it.
        let mut lines = key.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte));
        if lines.any(|line| line.len() >= 24) {
            at = content + key.len();
            found.push((start..at, "a private key"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_found_at_any_offset_and_only_as_a_whole_word() {
        let token = format!("npm_{}", "a1B2".repeat(9));
        for offset in 0..2 * SHORTEST {
            let text = format!("{:offset$}{token}, x{token} {token}x", "");
            assert_eq!(
                find(text.as_bytes()),
                [(offset..offset + token.len(), "an npm token")]
            );
        }
    }

    #[test]
    fn an_edition_knows_only_its_own_formats() {
        let added = format!("glagent-{}", "a1B2".repeat(9));
        let removed = format!("SK{}", "a1b2".repeat(8));
        for (token, editions) in [(added, [false, true]), (removed, [true, false])] {
            assert_eq!(
                [1, 2].map(|edition| holds_token(token.as_bytes(), edition)),
                editions
            );
        }
    }
}
