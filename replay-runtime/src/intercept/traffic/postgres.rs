//! Postgres on an intercepted connection.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::stream::ClientStream;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::Error;
use crate::intercept::endpoint::Endpoint;
use crate::wire::postgres::Service;

/// The servers that a test has connected to. A request to cancel must reach its session's own.
#[derive(Default)]
pub(super) struct PostgresServers(Mutex<HashMap<Endpoint, Service>>);

impl PostgresServers {
    pub(super) async fn serve(
        &self,
        broker: &WeakBroker,
        endpoint: Endpoint,
        stream: ClientStream,
    ) {
        let service = broker.upgrade().and_then(|broker| {
            let service = self.service(&broker, endpoint);
            service.map_err(|error| broker.fault(error)).ok()
        });
        if let Some(service) = service {
            service.serve(stream).await;
        }
    }

    fn service(&self, broker: &Broker, endpoint: Endpoint) -> Result<Service, Error> {
        let mut services = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(service) = services.get(&endpoint) {
            return Ok(service.clone());
        }
        let service = Service::intercepted(broker, &endpoint.host, endpoint.port)?;
        services.insert(endpoint, service.clone());
        Ok(service)
    }
}
