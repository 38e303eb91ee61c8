//! Values that are secrets by their form alone: vendors' tokens, JWTs and private keys. Entropy is no evidence.

use std::ops::Range;

use super::jwt::{Jwt, is_base64url};
use super::vendors::{Piece, VENDORS, Vendor};
use super::{placeholder, wrapped};
use crate::syntax::{find as find_text, run_end, run_start};

/// No token is shorter, so the search can take steps of this size.
const SHORTEST: usize = 16;

static IS_TOKEN_BYTE: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'_' | b'.' | b':' | b'/' | b'+' | b'=' | b'~');
        byte += 1;
    }
    table
};

/// For each first byte of a vendor's prefix, a bit for each second byte.
static OPENINGS: [u128; 128] = {
    let (mut table, mut index) = ([0; 128], 0);
    while index < VENDORS.len() {
        let prefix = VENDORS[index].prefix.as_bytes();
        table[prefix[0] as usize] |= 1 << prefix[1];
        index += 1;
    }
    table
};

pub(super) fn find(text: &[u8]) -> Vec<(Range<usize>, &'static str)> {
    let (mut found, mut at, length, mut unwrapped) = (Vec::new(), SHORTEST - 1, text.len(), 0);
    while at < length {
        if !IS_TOKEN_BYTE[text[at] as usize] {
            at += SHORTEST;
            continue;
        }
        let (mut start, mut end) = (at, at);
        while start > 0 && IS_TOKEN_BYTE[text[start - 1] as usize] {
            start -= 1;
        }
        while end < length && IS_TOKEN_BYTE[text[end] as usize] {
            end += 1;
        }
        if end - start >= SHORTEST {
            find_in_run(&text[start..end], start, &mut found);
            if start >= unwrapped
                && let Some((span, inner)) = wrapped::decode(text, start..end)
            {
                unwrapped = span.end;
                found.extend(find(&inner).first().map(|(_, what)| (span, *what)));
            }
        }
        at = end + SHORTEST;
    }
    find_private_keys(text, &mut found);
    found
}

fn find_in_run(run: &[u8], offset: usize, found: &mut Vec<(Range<usize>, &'static str)>) {
    let (mut at, mut no_jwt_before, mut in_word) = (0, 0, false);
    while at + SHORTEST <= run.len() {
        let is_letter = matches!(run[at], b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9');
        let mut hit = None;
        if !(in_word && is_letter) {
            if OPENINGS[run[at] as usize] >> run[at + 1] & 1 == 1 {
                hit = vendor_token(run, at);
            }
            if hit.is_none() && run[at] == b'e' && at >= no_jwt_before {
                hit = Jwt::at(&run[at..])
                    .filter(|token| placeholder::signature_of(token).is_none())
                    .map(|token| (token.length, "a JWT"));
                no_jwt_before = if matches!(run[at + 1], b'y' | b'w') {
                    run_end(run, at, is_base64url)
                } else {
                    at
                };
            }
        }
        in_word = is_letter;
        at += hit.map_or(1, |(length, what)| {
            found.push((offset + at..offset + at + length, what));
            length
        });
    }
    // The one form that is known by its end: 32 hex digits and a data centre.
    if let [key @ .., b'-', b'u', b's', b'1'..=b'9']
    | [key @ .., b'-', b'u', b's', b'1'..=b'9', b'0'..=b'9'] = run
        && key.len() - run_start(key, key.len(), |byte| byte.is_ascii_hexdigit()) == 32
    {
        found.push((
            offset + key.len() - 32..offset + run.len(),
            "a Mailchimp key",
        ));
    }
}

/// The length and the name of the token that starts here.
fn vendor_token(run: &[u8], start: usize) -> Option<(usize, &'static str)> {
    let mut vendors = VENDORS;
    while let [vendor, others @ ..] = vendors {
        let prefix = vendor.prefix.as_bytes();
        if prefix[0] == run[start]
            && prefix[1] == run[start + 1]
            && let Some(length) = vendor.length_at(run, start)
        {
            return Some((length, vendor.what));
        }
        vendors = others;
    }
    None
}

impl Vendor {
    fn length_at(&self, run: &[u8], start: usize) -> Option<usize> {
        let mut at = start + self.prefix.len();
        run[start..].strip_prefix(self.prefix.as_bytes())?;
        for piece in self.pieces {
            at = match *piece {
                Piece::Text(text) => run[at..]
                    .starts_with(text.as_bytes())
                    .then_some(at + text.len())?,
                Piece::Run(class, least, most) => {
                    let end = run_end(&run[..run.len().min(at + most)], at, class);
                    (end - at >= least).then_some(end)?
                }
            };
        }
        let body = &run[start + self.prefix.len()..at];
        let goes_on = run.get(at).is_some_and(u8::is_ascii_alphanumeric);
        // In megabytes of base64, any short prefix turns up by chance.
        let before = &run[start.saturating_sub(32)..start];
        let is_in_blob = self.prefix.len() < 5
            && before.len() == 32
            && before
                .iter()
                .filter(|byte| !byte.is_ascii_alphanumeric())
                .count()
                < 5
            && before
                .iter()
                .filter(|byte| byte.is_ascii_uppercase())
                .count()
                > 5
            && !before.ends_with(b"=");
        // Documentation shows keys such as these.
        let is_example = body.ends_with(b"EXAMPLE")
            || body
                .iter()
                .rev()
                .take(12)
                .all(|byte| matches!(byte, b'x' | b'X' | b'0'));
        (!goes_on && !is_in_blob && !is_example).then_some(at - start)
    }
}

fn find_private_keys(text: &[u8], found: &mut Vec<(Range<usize>, &'static str)>) {
    let (mut at, length) = (4, text.len());
    while at < length {
        if text[at] != b'-' {
            at += 5;
            continue;
        }
        let (start, label) = (
            run_start(text, at, |byte| byte == b'-'),
            run_end(text, at, |byte| byte == b'-'),
        );
        at = label + 5;
        let label_end = run_end(&text[..length.min(label + 48)], label, |byte| byte != b'-');
        if !text[label..].starts_with(b"BEGIN ")
            || find_text(&text[label..label_end], b"PRIVATE KEY").is_none()
        {
            continue;
        }
        let content = run_end(text, label_end, |byte| byte == b'-');
        let window = &text[content..length.min(content + 16_384)];
        let key = &window[..find_text(window, b"-----").unwrap_or(window.len())];
        // A manual may show the frame with no key in it.
        if key
            .split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte))
            .any(|line| line.len() >= 24)
        {
            at = content + key.len();
            found.push((start..at, "a private key"));
        }
    }
}
