//! Building one `INSERT` of many rows from named columns, so that no parameter is counted by hand.

use sqlx::postgres::{PgArguments, PgHasArrayType};
use sqlx::{Arguments, Encode, Postgres, Type};

#[derive(Default)]
pub(super) struct Binds(pub(super) PgArguments);

impl Binds {
    /// Returns the value's placeholder, such as `$3`.
    pub(super) fn bind<'a>(&mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> String {
        self.0.add(value).expect("checked values can be encoded");
        format!("${}", self.0.len())
    }
}

pub(super) struct Insert<'a, R> {
    rows: &'a [R],
    binds: &'a mut Binds,
    names: Vec<&'static str>,
    values: Vec<String>,
}

impl<'a, R> Insert<'a, R> {
    pub(super) fn new(rows: &'a [R], binds: &'a mut Binds) -> Self {
        Self { rows, binds, names: Vec::with_capacity(20), values: Vec::with_capacity(20) }
    }

    /// Adds a column whose value is this SQL in every row.
    pub(super) fn expression(&mut self, name: &'static str, sql: impl Into<String>) -> &mut Self {
        self.names.push(name);
        self.values.push(sql.into());
        self
    }

    pub(super) fn column<V: Column<'a>>(
        &mut self,
        name: &'static str,
        field: impl Fn(&'a R) -> V,
    ) -> &mut Self {
        let value = self.bind_each(field);
        self.expression(name, value)
    }

    /// The column is left out if no row has a value, since most senders fill only a few.
    pub(super) fn optional<V: Column<'a>>(
        &mut self,
        name: &'static str,
        field: impl Fn(&'a R) -> Option<V>,
    ) -> &mut Self {
        self.converted(name, field, |value| value)
    }

    /// Like `optional`, with `convert` wrapping the SQL of each value.
    pub(super) fn converted<V: Column<'a>>(
        &mut self,
        name: &'static str,
        field: impl Fn(&'a R) -> Option<V>,
        convert: impl FnOnce(String) -> String,
    ) -> &mut Self {
        if self.rows.iter().all(|row| field(row).is_none()) {
            return self;
        }
        let value = self.bind_each(field);
        self.expression(name, convert(value))
    }

    /// Like `optional`, for a value that travels as text.
    pub(super) fn cast(
        &mut self,
        name: &'static str,
        sql_type: &str,
        field: impl Fn(&'a R) -> Option<String>,
    ) -> &mut Self {
        self.converted(name, field, |text| format!("{text}::{sql_type}"))
    }

    /// The value is sent once if all rows have the same, as they usually do.
    pub(super) fn shared<V: Column<'a> + PartialEq>(
        &mut self,
        name: &'static str,
        field: impl Fn(&'a R) -> V,
    ) -> &mut Self {
        match self.rows.first().map(&field) {
            Some(first) if self.rows.iter().all(|row| field(row) == first) => {
                let value = self.binds.bind(first);
                self.expression(name, value)
            }
            _ => self.column(name, field),
        }
    }

    /// Returns the SQL for each row's value. A lone row needs no array. `unnest` is in the select
    /// list because in `FROM` it would materialise its rows.
    fn bind_each<V: Column<'a>>(&mut self, field: impl Fn(&'a R) -> V) -> String {
        match self.rows {
            [row] => self.binds.bind(field(row)),
            rows => {
                format!("unnest({})", self.binds.bind(rows.iter().map(field).collect::<Vec<_>>()))
            }
        }
    }

    /// The statement up to its `WHERE`. The table is called `stored`, for an `ON CONFLICT` to use.
    pub(super) fn sql(&self, table: &str) -> String {
        let (names, values) = (self.names.join(", "), self.values.join(", "));
        format!("INSERT INTO spinslip.{table} AS stored ({names}) SELECT {values}")
    }
}

pub(super) trait Column<'a>:
    'a + Encode<'a, Postgres> + Type<Postgres> + PgHasArrayType
{
}

impl<'a, V: 'a + Encode<'a, Postgres> + Type<Postgres> + PgHasArrayType> Column<'a> for V {}
