use check_postgres::{reset, start};
use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::result::{DatabaseErrorKind, Error};
use replay_runtime::cassette;

diesel::table! {
    diesel.books (id) {
        id -> Integer,
        title -> Text,
        tags -> Array<Text>,
    }
}

fn add(connection: &mut PgConnection, title: &str) -> QueryResult<i32> {
    diesel::insert_into(books::table)
        .values((books::title.eq(title), books::tags.eq(vec!["new", title])))
        .returning(books::id)
        .get_result(connection)
}

#[cassette]
#[test]
fn a_nested_transaction_fails_alone() -> QueryResult<()> {
    let connection = &mut PgConnection::establish(&start()).unwrap();
    let table = "CREATE TABLE diesel.books (id serial, title text UNIQUE, tags text[])";
    connection.batch_execute(&format!("{}; {table}", reset("diesel")))?;
    connection.transaction(|connection| {
        assert_eq!(add(connection, "Emma")?, 1);
        let again = connection.transaction(|connection| add(connection, "Emma"));
        let Err(Error::DatabaseError(DatabaseErrorKind::UniqueViolation, _)) = again else {
            panic!("{again:?}");
        };
        add(connection, "Ulysses")
    })?;
    let all: Vec<(i32, String, Vec<String>)> = books::table.order(books::id).load(connection)?;
    assert_eq!(all.len(), 2);
    assert_eq!(all[1].2, ["new", "Ulysses"]);
    Ok(())
}
