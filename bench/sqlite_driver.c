/* Gives SQLite a few seconds of ordinary work, for a real gmon.out. */
#include <sqlite3.h>
#include <stddef.h>

static const char script[] =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, bucket INTEGER, body TEXT);"
    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000)"
    "  INSERT INTO t SELECT i, i * 7919 % 1000, printf('%x-%d', i * 31, i % 97) FROM n;"
    "CREATE INDEX by_body ON t(body);"
    "SELECT bucket, count(*), max(body) FROM t GROUP BY bucket ORDER BY 3;"
    "SELECT count(*) FROM t a JOIN t b ON a.body = b.body WHERE a.body LIKE '%a%';"
    "UPDATE t SET body = upper(body) WHERE bucket < 300;";

int main(void)
{
    sqlite3 *database;
    if (sqlite3_open(":memory:", &database) != SQLITE_OK)
        return 1;
    int result = sqlite3_exec(database, script, NULL, NULL, NULL);
    sqlite3_close(database);
    return result != SQLITE_OK;
}
