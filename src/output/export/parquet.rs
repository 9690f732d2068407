//! Exports as Parquet, with a row group for each batch.

use std::io::Write;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as PhysicalType};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type,
};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::Type;
use rayon::prelude::*;

use super::{Batches, ExportColumn, ExportRow, ExportTable, PATH_COLUMN};
use crate::record::ColumnType;
use crate::text::table::Cell;

pub(super) fn write(table: &ExportTable, batches: &mut Batches, file: &mut (dyn Write + Send)) -> Result<()> {
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::None)
        .build();
    let mut writer = SerializedFileWriter::new(file, Arc::new(schema(table)?), Arc::new(properties))?;
    for rows in batches {
        let mut chunks: Vec<_> = table.columns.par_iter().map(|column| column_chunk(table, column, &rows)).collect();
        if table.has_paths {
            chunks.push(path_chunk(&rows));
        }
        let mut group = writer.next_row_group()?;
        for chunk in chunks {
            let mut column = group.next_column()?.expect("the schema has a column for each chunk");
            chunk.write(&mut column)?;
            column.close()?;
        }
        group.close()?;
    }
    writer.close().map(drop)
}

/// How a column is stored.
enum Storage {
    Boolean,
    Integer,
    /// A decimal of 38 digits and no fraction, which no reader turns into a double.
    LargeInteger,
    Double,
    Text,
}

impl Storage {
    fn of(column: &ExportColumn) -> Self {
        match column.source.kind {
            ColumnType::Count if column.largest > i64::MAX as u64 => Self::Text,
            ColumnType::Integer | ColumnType::Count if column.has_large_integers() => Self::LargeInteger,
            ColumnType::Integer | ColumnType::Count => Self::Integer,
            ColumnType::Text | ColumnType::Digits => Self::Text,
            ColumnType::Boolean => Self::Boolean,
            ColumnType::Decimal => Self::Double,
        }
    }
}

fn schema(table: &ExportTable) -> Result<Type> {
    let mut fields = Vec::new();
    for column in &table.columns {
        let field = |physical| Type::primitive_type_builder(column.source.name(), physical);
        let field = match Storage::of(column) {
            Storage::Boolean => field(PhysicalType::BOOLEAN),
            Storage::Integer => field(PhysicalType::INT64),
            Storage::Double => field(PhysicalType::DOUBLE),
            Storage::Text => field(PhysicalType::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)),
            Storage::LargeInteger => field(PhysicalType::FIXED_LEN_BYTE_ARRAY)
                .with_length(16)
                .with_logical_type(Some(LogicalType::decimal(0, 38)))
                .with_precision(38)
                .with_scale(0),
        };
        fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
    }
    if table.has_paths {
        let list_of_squares = format!(
            "message tours {{
                optional group {PATH_COLUMN} (LIST) {{
                    repeated group list {{
                        required group element (LIST) {{ repeated group list {{ required int32 element; }} }}
                    }}
                }}
            }}"
        );
        fields.extend_from_slice(parse_message_type(&list_of_squares)?.get_fields());
    }
    Type::group_type_builder("schema").with_fields(fields).build()
}

/// One column of a batch, in the form that Parquet stores.
struct Chunk<T: DataType> {
    /// The values that are not null.
    values: Vec<T::T>,
    /// Each entry's definition level: 0 for null, 1 for a value, and 3 for a number in a tour's nested lists.
    definitions: Vec<i16>,
    /// For tours, each entry's repetition level: 0 begins a row, 1 begins a square, and 2 continues a square.
    repetitions: Option<Vec<i16>>,
}

/// A [`Chunk`] of any type.
trait AnyChunk: Send {
    fn write(&self, column: &mut SerializedColumnWriter) -> Result<usize>;
}

impl<T: DataType> AnyChunk for Chunk<T> {
    fn write(&self, column: &mut SerializedColumnWriter) -> Result<usize> {
        column.typed::<T>().write_batch(&self.values, Some(&self.definitions), self.repetitions.as_deref())
    }
}

fn column_chunk(table: &ExportTable, column: &ExportColumn, rows: &[ExportRow]) -> Box<dyn AnyChunk> {
    let cells = rows.iter().map(|row| table.cell(row, column));
    match Storage::of(column) {
        Storage::Boolean => chunk::<BoolType>(cells, |cell| match cell {
            Cell::Bool(truth) => Some(truth),
            _ => None,
        }),
        Storage::Integer => chunk::<Int64Type>(cells, |cell| match cell {
            Cell::Int(number) => Some(number as i64),
            _ => None,
        }),
        Storage::LargeInteger => chunk::<FixedLenByteArrayType>(cells, |cell| match cell {
            Cell::Int(number) => Some(i128::from(number).to_be_bytes().to_vec().into()),
            _ => None,
        }),
        Storage::Double => chunk::<DoubleType>(cells, |cell| match cell {
            Cell::Float(number) => Some(number),
            _ => None,
        }),
        Storage::Text => {
            // Most cells equal the one above, and sharing its bytes saves an allocation.
            let mut previous = ByteArray::from("");
            let mut value = |text: &str| {
                if text.as_bytes() != previous.data() {
                    previous = text.into();
                }
                (!text.is_empty()).then(|| previous.clone())
            };
            chunk::<ByteArrayType>(cells, |cell| match cell {
                // Formatting would alter the text, to keep it safe in a spreadsheet.
                Cell::Text(text) => value(&text),
                cell => cell.format(&mut value),
            })
        }
    }
}

/// The chunk of a plain column, with a null for each cell that has no `value`.
fn chunk<'a, T: DataType>(
    cells: impl Iterator<Item = Cell<'a>>,
    value: impl FnMut(Cell<'a>) -> Option<T::T>,
) -> Box<dyn AnyChunk> {
    let mut values = Vec::new();
    let mut definitions = Vec::new();
    for value in cells.map(value) {
        definitions.push(value.is_some().into());
        values.extend(value);
    }
    Box::new(Chunk::<T> { values, definitions, repetitions: None })
}

fn path_chunk(rows: &[ExportRow]) -> Box<dyn AnyChunk> {
    let mut values = Vec::new();
    let mut definitions = Vec::new();
    let mut repetitions = Vec::new();
    for row in rows {
        let Some(path) = &row.path else {
            definitions.push(0);
            repetitions.push(0);
            continue;
        };
        for (step, square) in path.iter().enumerate() {
            values.extend(square.map(u32::cast_signed));
            definitions.extend([3, 3]);
            repetitions.extend([i16::from(step > 0), 2]);
        }
    }
    Box::new(Chunk::<Int32Type> { values, definitions, repetitions: Some(repetitions) })
}
