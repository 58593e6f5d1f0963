//! A user's JSONC file: read as it was saved, and rewritten without harm to comments, links or permissions.

use crate::ConfigError;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jsonc_parser::ast;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use jsonc_parser::errors::ParseError;
use serde_json::Value;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 20;
const BOM: &str = "\u{feff}";

#[derive(Clone)]
pub struct Document {
    pub path: PathBuf,
    /// Empty if there is no such file.
    pub text: String,
    pub exists: bool,
    has_bom: bool,
}

impl Document {
    pub fn read(path: &Path) -> Result<Document, ConfigError> {
        let mut document = Document { path: path.into(), text: String::new(), exists: false, has_bom: false };
        let failed = |problem: &str, remedy| ConfigError::new(path.display(), problem, remedy);
        let unreadable = |error| failed(&format!("cannot be read: {error}"), "check its permissions");
        match fs::metadata(path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(document);
            }
            Err(error) => return Err(unreadable(error)),
            // Opening a pipe would wait for ever.
            Ok(found) if !found.is_file() => return Err(failed("is not a file", "move it away")),
            Ok(found) if found.len() > MAX_BYTES => return Err(failed("is larger than 4 MiB", "shorten it")),
            Ok(_) => document.exists = true,
        }
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)).map_err(unreadable)?;
        document.has_bom = bytes.starts_with(BOM.as_bytes());
        let mut decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&*bytes);
        decoded.read_to_string(&mut document.text).map_err(|_| failed("is not UTF-8 text", "save it as UTF-8"))?;
        Ok(document)
    }

    /// The file's object, with the position of each part. A file of nothing but blanks and comments has none.
    pub fn object(&self) -> Result<Option<ast::Object<'_>>, ConfigError> {
        let parsed = jsonc_parser::parse_to_ast(&self.text, &Default::default(), &Default::default());
        match parsed.map_err(|error| self.syntax_error(&error))?.value {
            None => Ok(None),
            Some(ast::Value::Object(object)) => Ok(Some(object)),
            Some(_) => Err(ConfigError::new(self.path.display(), "holds no JSON object", "put the settings in `{ }`")),
        }
    }

    /// The file's object as data, or null.
    pub fn value(&self) -> Result<Value, ConfigError> {
        Ok(self.object()?.map_or(Value::Null, |object| ast::Value::Object(object).into()))
    }

    /// The file's tree for editing. Its value is an object or missing.
    pub fn tree(&self) -> Result<CstRootNode, ConfigError> {
        self.object()?;
        CstRootNode::parse(&self.text, &Default::default()).map_err(|error| self.syntax_error(&error))
    }

    /// `file:line` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }

    /// Replaces the file in one step. A new file is readable by its owner only, since it may come to hold a key.
    pub fn save(&self, text: &str) -> Result<(), ConfigError> {
        self.check_writable()?;
        self.replace(text).map_err(|error| {
            let remedy = "check its permissions and the free space; it is unchanged";
            ConfigError::new(self.path.display(), format_args!("cannot be written: {error}"), remedy)
        })
    }

    /// Replacing a read-only file would succeed, against its owner's wish.
    pub fn check_writable(&self) -> Result<(), ConfigError> {
        if fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(ConfigError::new(self.path.display(), "is read-only", "make it writable, or edit it by hand"));
        }
        Ok(())
    }

    fn replace(&self, text: &str) -> io::Result<()> {
        let target = link_target(&self.path);
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        write!(file, "{}{text}", if self.has_bom { BOM } else { "" })?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    }

    fn syntax_error(&self, error: &ParseError) -> ConfigError {
        let place = format!("{}:{}:{}", self.path.display(), error.line_display(), error.column_display());
        ConfigError::new(place, error.kind(), "mend the JSON there (comments and trailing commas are allowed)")
    }
}

/// A value in the form that the tree takes.
pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, item)| (key.clone(), input(item))).collect()),
    }
}

/// Where a chain of links ends, even if nothing is there yet.
fn link_target(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(40).last().unwrap_or_default()
}
