//! DNS's wire format.

use replay_seccomp::LookupError;
use serde_json::Value;

use super::records::{Answer, Field, Record, RecordType};

const HEADER_LENGTH: usize = 12;
const LONGEST_LABEL: usize = 63;
const LONGEST_NAME: usize = 253;
/// A length with these bits is the start of a pointer to the rest of the name.
const POINTER: u8 = 0xc0;
/// A name has fewer labels than this, so more pointers are a loop.
const MOST_POINTERS: usize = 128;

const INTERNET: u16 = 1;
const SECONDS_TO_LIVE: u32 = 3600;

/// The flags of a header.
const ASKS_FOR_RECURSION: u16 = 0x0100;
const REPLY_WITH_RECURSION: u16 = 0x8180;
const CUT: u16 = 0x0200;
const CODE: u16 = 0x000f;
const SERVER_FAILURE: u16 = 2;
const NO_SUCH_NAME: u16 = 3;

/// A query with one question.
pub(in crate::intercept::network) struct Query<'a> {
    /// The header and the question, which a reply repeats.
    bytes: &'a [u8],
    /// In lower case, without a final dot.
    pub(in crate::intercept::network) name: String,
    pub(in crate::intercept::network) record_type: RecordType,
}

/// A place in a packet.
struct Reader<'a> {
    packet: &'a [u8],
    at: usize,
}

impl<'a> Query<'a> {
    pub(in crate::intercept::network) fn parse(packet: &'a [u8]) -> Option<Self> {
        let mut reader = Reader { packet, at: 2 };
        // The reply bit and the four bits of the operation are clear in a standard query.
        let is_standard_query = reader.short()? >> 11 == 0;
        if !is_standard_query || reader.short()? != 1 {
            return None;
        }
        reader.at = HEADER_LENGTH;
        let name = reader.name()?;
        let (record_type, _class) = (RecordType(reader.short()?), reader.short()?);
        Some(Self {
            bytes: &packet[..reader.at],
            name,
            record_type,
        })
    }

    /// The query without its extensions, which could make the answer depend on the client.
    pub(super) fn to_packet(&self) -> Vec<u8> {
        self.start(ASKS_FOR_RECURSION, 0)
    }

    /// A reply that is longer than `limit` has no records, and says that it has been cut.
    pub(in crate::intercept::network) fn reply(&self, answer: &Answer, limit: usize) -> Vec<u8> {
        let without_records = |flags: u16| self.start(REPLY_WITH_RECURSION | flags, 0);
        let records = match answer {
            Ok(records) => records,
            Err(LookupError::NoAddress) => return without_records(0),
            Err(LookupError::NoSuchName) => return without_records(NO_SUCH_NAME),
            Err(LookupError::Failed) => return without_records(SERVER_FAILURE),
        };
        let mut reply = self.start(REPLY_WITH_RECURSION, records.len() as u16);
        match records
            .iter()
            .try_for_each(|own| self.write(own, &mut reply))
        {
            None => without_records(SERVER_FAILURE),
            Some(()) if reply.len() > limit => without_records(CUT),
            Some(()) => reply,
        }
    }

    fn start(&self, flags: u16, answers: u16) -> Vec<u8> {
        let mut packet = self.bytes[..2].to_vec();
        for word in [flags, 1, answers, 0, 0] {
            packet.extend(word.to_be_bytes());
        }
        packet.extend(&self.bytes[HEADER_LENGTH..]);
        packet
    }

    fn write(&self, record: &Record, packet: &mut Vec<u8>) -> Option<()> {
        if record.name == self.name {
            // Some resolvers vary the case of a name, and expect it back as they wrote it.
            packet.extend([POINTER, HEADER_LENGTH as u8]);
        } else {
            write_name(&record.name, packet)?;
        }
        packet.extend(record.record_type.0.to_be_bytes());
        packet.extend(INTERNET.to_be_bytes());
        packet.extend(SECONDS_TO_LIVE.to_be_bytes());
        let mut data = Vec::new();
        let mut values = record.fields.iter();
        for field in record.record_type.fields() {
            let count = if matches!(field, Field::Texts) {
                values.len()
            } else {
                1
            };
            for _ in 0..count {
                write_field(*field, values.next()?, &mut data)?;
            }
        }
        packet.extend(u16::try_from(data.len()).ok()?.to_be_bytes());
        packet.extend(data);
        Some(())
    }

    /// What a real server's reply to this query says. Real addresses are left out.
    pub(super) fn read_reply(&self, packet: &[u8]) -> Option<Answer> {
        let mut reader = Reader { packet, at: 0 };
        let (id, flags) = (reader.take(2)?, reader.short()?);
        let (questions, answers) = (reader.short()?, reader.short()?);
        match flags & CODE {
            _ if id != &self.bytes[..2] => return None,
            0 => {}
            NO_SUCH_NAME => return Some(Err(LookupError::NoSuchName)),
            _ => return Some(Err(LookupError::Failed)),
        }
        reader.at = HEADER_LENGTH;
        for _ in 0..questions {
            reader.name()?;
            reader.take(4)?;
        }
        let mut records = Option::<Vec<_>>::from_iter((0..answers).map(|_| reader.record()))?;
        records.retain(|own| ![RecordType::A, RecordType::AAAA].contains(&own.record_type));
        // A chain of aliases comes first, and keeps its order.
        records.sort_by_cached_key(|own| {
            let data = || (own.record_type.0, Value::from(&own.fields[..]).to_string());
            (own.record_type != RecordType::CNAME).then(data)
        });
        Some(Ok(records))
    }
}

pub(super) fn is_cut(packet: &[u8]) -> bool {
    let flags = Reader { packet, at: 2 }.short();
    flags.is_some_and(|flags| flags & CUT != 0)
}

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let bytes = self.packet.get(self.at..self.at + length)?;
        self.at += length;
        Some(bytes)
    }

    fn short(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    fn text(&mut self) -> Option<String> {
        let length = self.take(1)?[0];
        Some(
            self.take(length.into())?
                .iter()
                .map(|byte| char::from(*byte))
                .collect(),
        )
    }

    fn name(&mut self) -> Option<String> {
        let mut labels = Vec::new();
        let mut ends = Vec::new();
        loop {
            match *self.packet.get(self.at)? {
                0 => break,
                POINTER.. if ends.len() < MOST_POINTERS => {
                    let target = self.short()? & !(u16::from(POINTER) << 8);
                    ends.push(std::mem::replace(&mut self.at, target.into()));
                }
                length if usize::from(length) <= LONGEST_LABEL && labels.len() < MOST_POINTERS => {
                    labels.push(self.text()?);
                }
                _ => return None,
            }
        }
        self.at = ends.first().copied().unwrap_or(self.at + 1);
        let name = labels.join(".").to_ascii_lowercase();
        (name.chars().count() <= LONGEST_NAME).then_some(name)
    }

    fn record(&mut self) -> Option<Record> {
        let (name, record_type) = (self.name()?, RecordType(self.short()?));
        let _class_and_time_to_live = self.take(6)?;
        let length = self.short()?;
        let end = self.at + usize::from(length);
        let mut fields = Vec::new();
        for field in record_type.fields() {
            match field {
                Field::Short => fields.push(self.short()?.into()),
                Field::Long => {
                    fields.push(u32::from_be_bytes(self.take(4)?.try_into().ok()?).into())
                }
                Field::Name => fields.push(self.name()?.into()),
                Field::Text => fields.push(self.text()?.into()),
                Field::Texts => {
                    while self.at < end {
                        fields.push(self.text()?.into());
                    }
                }
                Field::Bytes => fields.push(hex::encode(self.take(length.into())?).into()),
            }
        }
        (self.at == end).then_some(Record {
            name,
            record_type,
            fields,
        })
    }
}

fn write_field(field: Field, value: &Value, data: &mut Vec<u8>) -> Option<()> {
    match field {
        Field::Short => data.extend(u16::try_from(value.as_u64()?).ok()?.to_be_bytes()),
        Field::Long => data.extend(u32::try_from(value.as_u64()?).ok()?.to_be_bytes()),
        Field::Name => write_name(value.as_str()?, data)?,
        Field::Text | Field::Texts => write_text(value.as_str()?, data)?,
        Field::Bytes => data.extend(hex::decode(value.as_str()?).ok()?),
    }
    Some(())
}

fn write_name(name: &str, data: &mut Vec<u8>) -> Option<()> {
    let mut labels = name
        .split('.')
        .filter(|label| !label.is_empty())
        .chain([""]);
    labels.try_for_each(|label| write_text(label, data))
}

fn write_text(text: &str, data: &mut Vec<u8>) -> Option<()> {
    let bytes = Option::<Vec<u8>>::from_iter(text.chars().map(|own| own.try_into().ok()))?;
    data.push(bytes.len().try_into().ok()?);
    data.extend(bytes);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::super::records::{address, from_text, to_text};
    use super::{Query, is_cut};

    const QUESTION: &[u8] = b"\x03API\x04test\x00\x00\x01\x00\x01";

    /// With an EDNS record after its question.
    fn query() -> Vec<u8> {
        let header = b"\xab\xcd\x01\x20\x00\x01\x00\x00\x00\x00\x00\x01";
        [header, QUESTION, b"\0\0\x29\x04\xb0\0\0\0\0\0\0"].concat()
    }

    /// Two texts, a service whose target ends in a pointer, and an address.
    fn real_reply() -> Vec<u8> {
        let header = b"\xab\xcd\x81\x80\x00\x01\x00\x03\x00\x00\x00\x00";
        let service = b"\xc0\x0c\0\x21\0\x01\0\0\0\x09\0\x0b\0\x01\0\x02\x15\x38\x02db\xc0\x10";
        let texts = b"\xc0\x0c\0\x10\0\x01\0\0\0\x09\0\x06\x03a=1\x01\xff";
        let real_address = b"\xc0\x0c\0\x01\0\x01\0\0\0\x09\0\x04\xc0\0\x02\x01";
        [header, QUESTION, service, texts, real_address].concat()
    }

    #[test]
    fn a_reply_repeats_the_id_and_the_question_as_they_were_spelled() {
        let packet = query();
        let query = Query::parse(&packet).unwrap();
        assert_eq!(query.name, "api.test");
        let header = b"\xab\xcd\x81\x80\x00\x01\x00\x01\x00\x00\x00\x00";
        let answer = b"\xc0\x0c\x00\x01\x00\x01\x00\x00\x0e\x10\x00\x04\x7f\x40\x00\x01";
        let records = Ok(vec![address("api.test", [127, 64, 0, 1].into())]);
        let reply = query.reply(&records, 512);
        assert_eq!(reply, [header, QUESTION, answer].concat());
        assert!(Query::parse(&reply).is_none());
        assert!(!is_cut(&reply) && is_cut(&query.reply(&records, 40)));
    }

    #[test]
    fn records_are_stored_as_text_and_given_back() {
        let packet = query();
        let query = Query::parse(&packet).unwrap();
        let answer = query.read_reply(&real_reply()).unwrap();
        let text = r#"[["api.test","TXT","a=1","ÿ"],["api.test","SRV",1,2,5432,"db.test"]]"#;
        assert_eq!(to_text(&answer), text);
        assert_eq!(
            query.read_reply(&query.reply(&from_text(text), 512)),
            Some(answer)
        );
    }

    #[test]
    fn a_cut_packet_is_refused_and_a_damaged_one_is_refused_or_read_whole() {
        let (packet, reply) = (query(), real_reply());
        let query = Query::parse(&packet).unwrap();
        assert!((0..12 + QUESTION.len()).all(|end| Query::parse(&packet[..end]).is_none()));
        assert!((0..reply.len()).all(|end| query.read_reply(&reply[..end]).is_none()));
        let mut random = fastrand::Rng::with_seed(53);
        for _ in 0..4_000 {
            let [packet, reply] = [&packet, &reply].map(|whole| {
                let mut damaged = whole.clone();
                damaged[random.usize(..whole.len())] = random.u8(..);
                damaged
            });
            let empty = Query::parse(&packet).map(|query| query.reply(&Ok(Vec::new()), 512));
            assert!(empty.is_none_or(|empty| empty.len() <= packet.len()));
            if let Some(answer) = query.read_reply(&reply) {
                assert_eq!(from_text(&to_text(&answer)), answer);
            }
        }
    }
}
