//! Model files: the ones compiled in, or others from a directory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

/// A model that `bursar-train` writes to a file.
pub trait ModelFile: Sized {
    /// The file's name, in `crates/judges/models` and in any other directory of models.
    const NAME: &'static str;
    const BUILT_IN: &'static [u8];

    /// The error says what is wrong with the bytes.
    fn parse(bytes: &[u8]) -> Result<Self, String>;
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{}: {problem}\nhint: point BURSAR_MODELS at a directory that this version's `bursar-train` wrote, or unset it",
    path.display()
)]
pub struct ModelError {
    path: PathBuf,
    problem: String,
}

/// One model. The built-in one is parsed on first use, so that starting costs nothing.
pub struct Slot<M>(Arc<OnceLock<M>>);

impl<M: ModelFile> Slot<M> {
    /// The model in `directory`, or the built-in one if the directory has no such file.
    pub fn from_directory(directory: &Path) -> Result<Slot<M>, ModelError> {
        let error = |path: &Path, problem| ModelError { path: path.into(), problem };
        fs::read_dir(directory).map_err(|cause| error(directory, format!("cannot be read as a directory: {cause}")))?;
        let path = directory.join(M::NAME);
        match fs::read(&path) {
            Ok(bytes) => M::parse(&bytes).map(Slot::from).map_err(|cause| error(&path, format!("bad model: {cause}"))),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Slot::default()),
            Err(cause) => Err(error(&path, format!("cannot be read: {cause}"))),
        }
    }

    pub fn get(&self) -> &M {
        self.0.get_or_init(|| M::parse(M::BUILT_IN).expect("the built-in models are valid"))
    }
}

impl<M> From<M> for Slot<M> {
    fn from(model: M) -> Self {
        Slot(Arc::new(model.into()))
    }
}

impl<M> Default for Slot<M> {
    fn default() -> Self {
        Slot(Arc::default())
    }
}

impl<M> Clone for Slot<M> {
    fn clone(&self) -> Self {
        Slot(self.0.clone())
    }
}
