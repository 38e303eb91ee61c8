//! Redis on an intercepted connection.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::stream::ClientStream;
use super::web::Destination;
use crate::broker::{Broker, WeakBroker};
use crate::exchange::Error;
use crate::intercept::endpoint::Endpoint;
use crate::net::Dialer;
use crate::wire::redis::{Address, RealServer, Security, Service};

/// The stand-in for each server that the test has connected to.
#[derive(Default)]
pub(super) struct RedisServers(Mutex<HashMap<Endpoint, Service>>);

impl RedisServers {
    pub(super) async fn serve(
        &self,
        broker: &WeakBroker,
        destination: Destination,
        stream: ClientStream,
    ) {
        let service = broker.upgrade().and_then(|broker| {
            let service = self.service_for(&broker, destination);
            service.map_err(|error| broker.fault(error)).ok()
        });
        if let Some(service) = service {
            service.serve(stream).await;
        }
    }

    fn service_for(&self, broker: &Broker, destination: Destination) -> Result<Service, Error> {
        let mut services = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(service) = services.get(&destination.endpoint) {
            return Ok(service.clone());
        }
        let Endpoint { host, port } = &destination.endpoint;
        let (name, security) = match &destination.tls_name {
            Some(name) => (name, Security::Tls),
            None => (host, Security::Plain),
        };
        let mut real_server = None;
        if broker.goes_live() {
            let dialer = Dialer::new(broker, &[])?.resolving(name, host);
            let address = Address::new(name, *port, security);
            real_server = Some(RealServer { address, dialer });
        }
        let service = Service::new(broker, real_server, None);
        services.insert(destination.endpoint, service.clone());
        Ok(service)
    }
}
