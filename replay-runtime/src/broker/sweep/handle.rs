//! What the harness and the adapters ask of a broker that is part of a sweep.

#[cfg(feature = "_listener")]
use std::time::Duration;

#[cfg(feature = "_listener")]
use super::event::{Event, Silence};
use super::injector::{Injector, Orders};
use crate::broker::handle::Broker;
use crate::exchange::Request;

impl Broker {
    /// Makes this replay part of a sweep.
    pub(crate) fn inject(&self, orders: Orders) {
        let injector = Injector::new(orders, self.run().entries());
        self.run().state().injector = Some(Box::new(injector));
    }

    /// In a sweep, keeps faults away from calls with this action unless `can_fail` says otherwise.
    pub(crate) fn spare_unless(&self, request: &Request, can_fail: fn() -> bool) {
        // It may run the user's `Deserialize`, so no lock may be held.
        let is_swept = self.run().state().injector.is_some();
        if is_swept
            && !can_fail()
            && let Some(injector) = &mut self.run().state().injector
        {
            injector.spare(request);
        }
    }

    /// Leaves a call unanswered for an injected timeout. A listener drops this if its client leaves.
    #[cfg(feature = "_listener")]
    pub(crate) async fn keep_silent<F: Future>(&self, sleep: impl FnOnce(Duration) -> F) {
        struct Waiting<'a>(&'a Broker, Silence);

        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.log_silence(self.1);
            }
        }

        let patience = self
            .run()
            .state()
            .injector
            .as_mut()
            .and_then(|own| own.orders.patience.take());
        let Some(patience) = patience else {
            sleep(crate::host::durations::INJECTED_SILENCE).await;
            return;
        };
        self.log_silence(Silence::Begun);
        let mut waiting = Waiting(self, Silence::GivenUp);
        sleep(patience).await;
        waiting.1 = Silence::SatOut;
        drop(waiting);
    }

    #[cfg(feature = "_listener")]
    fn log_silence(&self, silence: Silence) {
        if let Some(injector) = &self.run().state().injector {
            (injector.orders.log)(Event::Silence(silence));
        }
    }
}
