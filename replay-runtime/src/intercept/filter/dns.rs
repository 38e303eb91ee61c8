//! As much of DNS's wire format (RFC 1035) as a stub needs.

use std::net::Ipv4Addr;

pub(super) const PORT: u16 = 53;

const HEADER_LENGTH: usize = 12;
const LONGEST_LABEL: usize = 63;
const LONGEST_NAME: usize = 253;

/// The type of a record that holds an IPv4 address.
pub(super) const A: u16 = 1;

/// A query with one question.
pub(super) struct Query<'a> {
    /// The header and the question, which a reply repeats.
    bytes: &'a [u8],
    /// In lower case, without a final dot.
    pub(super) name: String,
    pub(super) record_type: u16,
}

impl<'a> Query<'a> {
    pub(super) fn parse(packet: &'a [u8]) -> Option<Self> {
        let (header, mut rest) = packet.split_first_chunk::<HEADER_LENGTH>()?;
        // The reply bit and the four bits of the operation are clear in a standard query.
        let is_standard_query = header[2] >> 3 == 0;
        let questions = u16::from_be_bytes([header[4], header[5]]);
        if !is_standard_query || questions != 1 {
            return None;
        }
        let mut labels = Vec::new();
        loop {
            let (&length, after) = rest.split_first()?;
            let (label, after) = after.split_at_checked(length.into())?;
            rest = after;
            match label.len() {
                0 => break,
                1..=LONGEST_LABEL => labels.push(str::from_utf8(label).ok()?),
                _ => return None,
            }
        }
        let name = labels.join(".").to_ascii_lowercase();
        let (record_type, rest) = rest.split_first_chunk()?;
        let (_class, rest) = rest.split_first_chunk::<2>()?;
        (name.len() <= LONGEST_NAME).then_some(Self {
            bytes: &packet[..packet.len() - rest.len()],
            name,
            record_type: u16::from_be_bytes(*record_type),
        })
    }

    /// A successful reply, with this address or with no record.
    pub(super) fn reply(&self, address: Option<Ipv4Addr>) -> Vec<u8> {
        const REPLY_WITH_RECURSION: u16 = 0x8180;
        const NAME_OF_THE_QUESTION: u16 = 0xc000 | HEADER_LENGTH as u16;
        const INTERNET: u16 = 1;
        const SECONDS_TO_LIVE: u32 = 3600;

        let answers = u16::from(address.is_some());
        let mut reply = self.bytes[..2].to_vec();
        for word in [REPLY_WITH_RECURSION, 1, answers, 0, 0] {
            reply.extend(word.to_be_bytes());
        }
        reply.extend(&self.bytes[HEADER_LENGTH..]);
        if let Some(address) = address {
            for word in [NAME_OF_THE_QUESTION, A, INTERNET] {
                reply.extend(word.to_be_bytes());
            }
            reply.extend(SECONDS_TO_LIVE.to_be_bytes());
            reply.extend((address.octets().len() as u16).to_be_bytes());
            reply.extend(address.octets());
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use super::Query;

    const QUESTION: &[u8] = b"\x03API\x04test\x00\x00\x01\x00\x01";

    /// With an EDNS record after its question.
    fn query() -> Vec<u8> {
        let header = b"\xab\xcd\x01\x20\x00\x01\x00\x00\x00\x00\x00\x01";
        [header, QUESTION, b"\0\0\x29\x04\xb0\0\0\0\0\0\0"].concat()
    }

    #[test]
    fn a_reply_repeats_the_id_and_the_question_as_they_were_spelled() {
        let packet = query();
        let query = Query::parse(&packet).unwrap();
        assert_eq!(query.name, "api.test");
        let header = b"\xab\xcd\x81\x80\x00\x01\x00\x01\x00\x00\x00\x00";
        let answer = b"\xc0\x0c\x00\x01\x00\x01\x00\x00\x0e\x10\x00\x04\x7f\x40\x00\x01";
        let reply = query.reply(Some([127, 64, 0, 1].into()));
        assert_eq!(reply, [header, QUESTION, answer].concat());
        assert!(Query::parse(&reply).is_none());
    }

    #[test]
    fn a_cut_query_is_refused_and_a_damaged_one_gets_no_longer_a_reply() {
        let packet = query();
        for length in 0..12 + QUESTION.len() {
            assert!(Query::parse(&packet[..length]).is_none());
        }
        let mut random = fastrand::Rng::with_seed(53);
        for _ in 0..2_000 {
            let mut damaged = packet.clone();
            damaged[random.usize(..packet.len())] = random.u8(..);
            let reply = Query::parse(&damaged).map(|query| query.reply(None));
            assert!(reply.is_none_or(|reply| reply.len() <= damaged.len()));
        }
    }
}
