//! Inserts rows of integers several to a statement, since starting one costs more than storing a row.

use rusqlite::Connection;

use crate::Result;
use crate::columns::bind_all;

const ROWS_A_STATEMENT: usize = 16;

/// The statements that add rows of `WIDTH` columns to one table.
pub struct Insert<const WIDTH: usize> {
    one: String,
    many: String,
}

impl<const WIDTH: usize> Insert<WIDTH> {
    pub fn into(table: &str) -> Self {
        let row = format!("({})", ["?"; WIDTH].join(", "));
        // `OR FAIL` keeps the rows before a conflict, and so needs no statement journal.
        let sql = |rows| format!("INSERT OR FAIL INTO {table} VALUES {}", vec![&*row; rows].join(", "));
        Self { one: sql(1), many: sql(ROWS_A_STATEMENT) }
    }

    /// Inserts a row for each item, in order. An item whose key is taken goes to `refused` instead.
    pub fn run<T>(
        &self,
        connection: &Connection,
        mut items: &[T],
        row: impl Fn(&T) -> [Option<i64>; WIDTH],
        mut refused: impl FnMut(&T) -> Result<()>,
    ) -> Result<()> {
        for (sql, count) in [(&self.many, ROWS_A_STATEMENT), (&self.one, 1)] {
            if items.len() < count {
                continue;
            }
            let mut statement = connection.prepare_cached(sql)?;
            // Neighbouring rows have most values in common, and a parameter keeps its own.
            let mut bound = [[None; WIDTH]; ROWS_A_STATEMENT];
            while let Some(chunk) = items.get(..count) {
                for (place, (item, bound)) in chunk.iter().zip(&mut bound).enumerate() {
                    for (column, (value, bound)) in row(item).into_iter().zip(bound).enumerate() {
                        if std::mem::replace(bound, value) != value {
                            bind_all(&mut statement, place * WIDTH + column + 1, &[value])?;
                        }
                    }
                }
                let done = match statement.raw_execute() {
                    Ok(_) => count,
                    Err(error)
                        if error.sqlite_error_code() == Some(rusqlite::ErrorCode::ConstraintViolation) =>
                    {
                        let inserted = connection.changes() as usize;
                        refused(&chunk[inserted])?;
                        inserted + 1
                    }
                    Err(error) => return Err(error.into()),
                };
                items = &items[done..];
            }
        }
        Ok(())
    }
}
