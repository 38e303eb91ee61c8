//! A cassette in memory with its settings, from which a test starts one broker after another.

use std::sync::Arc;

use replay_runtime::{Broker, BrokerBuilder, Cassette, MemoryStore, Mode};

use super::text::assert_mentions;

#[derive(Clone)]
pub struct Tape {
    store: MemoryStore,
    configure: Arc<dyn Fn(BrokerBuilder) -> BrokerBuilder + Send + Sync>,
}

impl Tape {
    pub fn new() -> Self {
        Self {
            store: MemoryStore::new(),
            configure: Arc::new(|builder| builder),
        }
    }

    /// The same cassette under other settings.
    pub fn with(
        &self,
        configure: impl Fn(BrokerBuilder) -> BrokerBuilder + Send + Sync + 'static,
    ) -> Self {
        Self {
            store: self.store.clone(),
            configure: Arc::new(configure),
        }
    }

    /// No cassette yet, under the same settings.
    pub fn blank(&self) -> Self {
        Self {
            store: MemoryStore::new(),
            configure: self.configure.clone(),
        }
    }

    /// Another cassette under the same settings.
    pub fn holding(&self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            store: MemoryStore::from_bytes(bytes.into()),
            configure: self.configure.clone(),
        }
    }

    /// A copy of the cassette after a hand edit.
    #[track_caller]
    pub fn edited(&self, from: &str, to: &str) -> Self {
        assert_mentions(self.text(), &[from]);
        self.holding(self.text().replace(from, to))
    }

    pub fn builder(&self, mode: Mode) -> BrokerBuilder {
        (self.configure)(
            Broker::builder(self.store.clone())
                .mode(mode)
                .label("shop::checkout"),
        )
    }

    pub fn broker(&self, mode: Mode) -> Broker {
        self.builder(mode).build().unwrap()
    }

    pub fn is_blank(&self) -> bool {
        self.store.bytes().is_none()
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.store.bytes().expect("nothing was written").to_vec()).unwrap()
    }

    pub fn cassette(&self) -> Cassette {
        Cassette::from_bytes(self.text()).unwrap()
    }

    /// The file, and all that it holds once decoded and joined: where to look for a secret.
    pub fn contents(&self) -> Vec<u8> {
        let mut all = self.text().into_bytes();
        for entry in self.cassette().entries() {
            let response = entry.response();
            let mut headers: Vec<_> = response
                .headers()
                .iter()
                .chain(response.trailers().iter())
                .collect();
            if let Some(request) = entry.request() {
                all.extend_from_slice(request.body());
                headers.extend(request.headers().iter());
            }
            all.extend_from_slice(&response.body());
            all.extend(headers.into_iter().flat_map(|(_, value)| value));
        }
        all
    }
}
