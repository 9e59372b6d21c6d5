//! Writes one Parquet file, a row at a time.

use std::fs::File;
use std::io::Result;
use std::path::Path;

use parquet::basic::{Compression, Encoding, Type};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;
use raceway_core::LaneId;

/// DuckDB's own size. A group's values then stay in the processor's cache.
const ROWS_PER_GROUP: usize = 122_880;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Flag(bool),
    Text(&'a str),
}

macro_rules! cell_from {
    ($($from:ty: $convert:expr),*) => {$(
        impl<'a> From<$from> for Cell<'a> {
            #[inline]
            fn from(value: $from) -> Self {
                $convert(value)
            }
        }
    )*};
}

cell_from!(
    i64: Cell::Integer,
    f64: Cell::Real,
    bool: Cell::Flag,
    &'a str: Cell::Text,
    u32: |value| Cell::Integer(i64::from(value)),
    u64: |value| Cell::Integer(i64::try_from(value).unwrap_or(i64::MAX)),
    LaneId: |LaneId(value)| Cell::Integer(i64::from(value))
);

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// The values that wait for the next row group. Only those of the column's type are used.
#[derive(Default)]
struct Column {
    integers: Vec<i64>,
    reals: Vec<f64>,
    flags: Vec<bool>,
    texts: Vec<ByteArray>,
    /// For an optional column: 1 for each row with a value, and 0 for each without.
    presence: Option<Vec<i16>>,
}

impl Column {
    #[inline(always)]
    fn push(&mut self, cell: Cell) {
        self.presence.iter_mut().for_each(|presence| presence.push((!matches!(cell, Cell::Null)).into()));
        match cell {
            Cell::Null => {}
            Cell::Integer(value) => self.integers.push(value),
            Cell::Real(value) => self.reals.push(value),
            Cell::Flag(value) => self.flags.push(value),
            Cell::Text(text) => self.push_text(text),
        }
    }

    /// Neighbouring rows often have one text, and then share its bytes.
    fn push_text(&mut self, text: &str) {
        let same = self.texts.last().filter(|last| last.data() == text.as_bytes());
        self.texts.push(same.map_or_else(|| text.into(), Clone::clone));
    }

    fn drain_into(&mut self, writer: &mut ColumnWriter) -> Result<()> {
        let presence = self.presence.as_deref();
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&self.integers, presence, None),
            ColumnWriter::DoubleColumnWriter(writer) => writer.write_batch(&self.reals, presence, None),
            ColumnWriter::BoolColumnWriter(writer) => writer.write_batch(&self.flags, presence, None),
            ColumnWriter::ByteArrayColumnWriter(writer) => writer.write_batch(&self.texts, presence, None),
            _ => unreachable!("no cell is of another type"),
        }?;
        self.integers.clear();
        self.reals.clear();
        self.flags.clear();
        self.texts.clear();
        self.presence.iter_mut().for_each(Vec::clear);
        Ok(())
    }
}

pub struct Table<const N: usize> {
    writer: SerializedFileWriter<File>,
    columns: [Column; N],
    waiting: usize,
}

impl<const N: usize> Table<N> {
    /// Columns are required, unless they say that they are optional.
    pub fn create(path: &Path, columns: [&str; N]) -> Result<Self> {
        let is_optional = |column: &str| column.starts_with("optional");
        let fields = columns.map(|column| format!("{} {column};", if is_optional(column) { "" } else { "required" }));
        let schema = parse_message_type(&format!("message row {{ {} }}", fields.concat()))?;

        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        // Times and ids are close to their neighbours, and differences cost less to find than a dictionary.
        for field in schema.get_fields().iter().filter(|field| field.get_physical_type() == Type::INT64) {
            let path = ColumnPath::from(field.name());
            properties = properties
                .set_column_dictionary_enabled(path.clone(), false)
                .set_column_compression(path.clone(), Compression::UNCOMPRESSED)
                .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
        }
        Ok(Self {
            writer: SerializedFileWriter::new(File::create_new(path)?, schema.into(), properties.build().into())?,
            columns: columns.map(|column| Column { presence: is_optional(column).then(Vec::new), ..Column::default() }),
            waiting: 0,
        })
    }

    #[inline(always)]
    pub fn push(&mut self, row: [Cell; N]) -> Result<()> {
        self.columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        self.waiting += 1;
        if self.waiting == ROWS_PER_GROUP { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for column in &mut self.columns {
            let mut writer = group.next_column()?.expect("the schema has each column");
            column.drain_into(writer.untyped())?;
            writer.close()?;
        }
        group.close()?;
        self.waiting = 0;
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.waiting > 0 {
            self.write_group()?;
        }
        self.writer.close()?;
        Ok(())
    }
}
