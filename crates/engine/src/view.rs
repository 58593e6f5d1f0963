//! What the engine knows of the host. None of it is saved: the host tells it again after a restart.

use crate::transcript::Transcript;
use bursar_protocol::model::Model;
use bursar_protocol::wire::HostState;

#[derive(Default)]
pub struct View {
    pub transcript: Transcript,
    pub catalogue: Vec<Model>,
    pub host: HostState,
    /// The catalogue's entry for `host.model`.
    pub model: Model,
}

impl View {
    pub fn find(&self, id: &str) -> Option<&Model> {
        self.catalogue.iter().find(|model| model.id.eq_ignore_ascii_case(id))
    }

    /// A model that the catalogue lacks has no price, window or levels.
    pub fn describe(&self, id: &str) -> Model {
        self.find(id).cloned().unwrap_or_else(|| Model { id: id.to_owned(), ..Model::default() })
    }

    pub fn set_model(&mut self, id: String) {
        self.model = self.describe(&id);
        self.host.model = id;
    }
}
