//! Notes, while recording, the order in which calls begin and answers arrive.

use super::placement::{AnswerPart, Mark};

/// What has happened so far. A call is named by its position in the journal.
#[derive(Default)]
pub(crate) struct EventLog {
    events: Vec<Event>,
}

/// A call's beginning, or the arrival of a part of its answer.
#[derive(Clone, Copy)]
struct Event {
    call: usize,
    part: Option<AnswerPart>,
}

/// How a call's answer is stored, which decides what can be said of its parts.
pub(crate) struct StoredCall {
    /// Replay gives its caller anything at all.
    pub(crate) has_answer: bool,
    /// Its chunks are stored as one.
    pub(crate) is_joined: bool,
    /// Its end tells the caller something.
    pub(crate) has_end: bool,
}

impl EventLog {
    pub(crate) fn begin(&mut self, call: usize) {
        self.events.push(Event { call, part: None });
    }

    pub(crate) fn arrive(&mut self, call: usize, part: AnswerPart) {
        // Parts that nothing comes between are one event.
        let last = self.events.last();
        if !last.is_some_and(|last| last.call == call && last.part.is_some()) {
            let part = Some(part);
            self.events.push(Event { call, part });
        }
    }

    /// The marks of each call of the journal. Those that are `None` are not part of the order.
    pub(crate) fn into_marks(self, calls: &[Option<StoredCall>]) -> Vec<Vec<Mark>> {
        let mut marks = vec![Vec::new(); calls.len()];
        // For each call, how many had begun once it had.
        let mut begun_with = vec![0; calls.len()];
        let mut begun = 0;
        let mut earlier_answers = 0;
        for Event { call, part } in self.as_stored(calls).events {
            let Some(part) = part else {
                begun += 1;
                begun_with[call] = begun;
                earlier_answers = 0;
                continue;
            };
            let mark = Mark {
                part,
                later_calls: begun - begun_with[call],
                earlier_answers,
            };
            earlier_answers += 1;
            if mark != Mark::AT_ONCE {
                marks[call].push(mark);
            }
        }
        marks
    }

    /// The events that replay can repeat.
    fn as_stored(&self, calls: &[Option<StoredCall>]) -> Self {
        let mut last_chunks = vec![None; calls.len()];
        for event in &self.events {
            if let Some(AnswerPart::Chunk(_)) = event.part {
                last_chunks[event.call] = event.part;
            }
        }

        let mut stored = Self::default();
        for event in &self.events {
            let Some(call) = &calls[event.call] else {
                continue;
            };
            match event.part {
                None => stored.begin(event.call),
                Some(_) if !call.has_answer => {}
                Some(AnswerPart::End) if !call.has_end => {}
                // The one chunk is there once its last bytes are.
                Some(AnswerPart::Chunk(_)) if call.is_joined => {
                    if event.part == last_chunks[event.call] {
                        stored.arrive(event.call, AnswerPart::Chunk(0));
                    }
                }
                Some(part) => stored.arrive(event.call, part),
            }
        }
        stored
    }
}
