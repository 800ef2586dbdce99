//! Services and their methods.

use prost_reflect::{MethodDescriptor, ServiceDescriptor};

use super::Declaration;
use crate::error::{Error, Result};
use crate::schema::load::encoded::tag;
use crate::schema::model::lookup;
use crate::schema::{MessageType, Schema};

/// An RPC service.
///
/// ```
/// let predict = tfreflect::Schema::tensorflow().service("PredictionService")?.method("Predict")?;
/// assert_eq!(predict.input().name(), "PredictRequest");
/// assert_eq!(predict.output().name(), "PredictResponse");
/// assert!(!predict.is_server_streaming());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Service(pub(super) Declaration);

/// A method of a [`Service`], which has an example.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Method(pub(super) Declaration);

impl Schema {
    /// Every service, in the order of their files. The first call reads the descriptor of each file that has one.
    pub fn services(&self) -> impl Iterator<Item = Service> + '_ {
        let has_service = |file: &super::ProtoFile| self.tables.raw_file(file.0.file).get(tag::FILE_SERVICE).is_some();
        self.files().filter(has_service).flat_map(|file| file.services())
    }

    /// The service with this full name, or with this unambiguous suffix of one. It costs what [`Schema::services`] does.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no service's name ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do and none lies directly in the `tensorflow` package.
    pub fn service(&self, name: &str) -> Result<Service> {
        let all: Vec<Service> = self.services().collect();
        lookup::resolve("service", name, all.iter().map(|service| (service.full_name(), service))).cloned()
    }
}

impl Service {
    /// The name alone: `PredictionService`.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The name with its package.
    pub fn full_name(&self) -> &str {
        self.0.full_name()
    }

    /// Its methods, in declared order.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = Method> + use<> {
        self.0.children(tag::SERVICE_METHOD).map(Method)
    }

    /// The method with this name.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if it has none. Case matters.
    pub fn method(&self, name: &str) -> Result<Method> {
        let all: Vec<Method> = self.methods().collect();
        all.iter().find(|method| method.name() == name).cloned().ok_or_else(|| {
            Error::not_found(format!("{} has no method `{name}`", self.full_name()))
                .suggesting(name, all.iter().map(Method::name))
        })
    }

    /// The same service as prost-reflect has it. The first call on a schema loads its [pool](Schema::pool).
    pub fn descriptor(&self) -> ServiceDescriptor {
        self.0.schema.pool().get_service_by_name(self.full_name()).expect("the pool has every service of its schema")
    }

    /// What it has in common with all declarations.
    pub fn declaration(&self) -> Declaration {
        self.0.clone()
    }
}

impl Method {
    /// The name alone: `Predict`.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The name with its service's full name.
    pub fn full_name(&self) -> &str {
        self.0.full_name()
    }

    /// The service that has it.
    pub fn service(&self) -> Service {
        Service(self.0.parent().expect("a method is in a service"))
    }

    /// The type of its requests.
    pub fn input(&self) -> MessageType {
        self.0.message_named_in(tag::METHOD_INPUT)
    }

    /// The type of its responses.
    pub fn output(&self) -> MessageType {
        self.0.message_named_in(tag::METHOD_OUTPUT)
    }

    /// Whether the client sends a stream of requests.
    pub fn is_client_streaming(&self) -> bool {
        self.0.raw().integer(tag::METHOD_CLIENT_STREAMING) != 0
    }

    /// Whether the server sends a stream of responses.
    pub fn is_server_streaming(&self) -> bool {
        self.0.raw().integer(tag::METHOD_SERVER_STREAMING) != 0
    }

    /// The same method as prost-reflect has it. The first call on a schema loads its [pool](Schema::pool).
    pub fn descriptor(&self) -> MethodDescriptor {
        self.service().descriptor().methods().nth(self.0.index()).expect("the pool has every method of its schema")
    }

    /// What it has in common with all declarations.
    pub fn declaration(&self) -> Declaration {
        self.0.clone()
    }
}
