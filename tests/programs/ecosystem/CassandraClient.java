// Writes to a Cassandra node on this machine, or reads it all back and prints what it has found.
// Arguments: the port, and "write" or "read".
import com.datastax.driver.core.Cluster;
import com.datastax.driver.core.PreparedStatement;
import com.datastax.driver.core.ResultSetFuture;
import com.datastax.driver.core.Row;
import com.datastax.driver.core.Session;
import com.datastax.driver.core.SocketOptions;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.List;
import java.util.zip.CRC32;

public class CassandraClient {
    static final int SENSORS = 200, READINGS = 500, IN_FLIGHT = 32;

    static void write(Session session) {
        for (String statement : List.of(
                "CREATE KEYSPACE plant WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
                "CREATE TABLE plant.readings (sensor int, step int, value decimal, note text, tags list<int>, PRIMARY KEY (sensor, step))",
                "CREATE INDEX ON plant.readings (value) USING 'sai'",
                "CREATE TABLE plant.totals (sensor int PRIMARY KEY, count counter) WITH compression = {'class': 'ZstdCompressor'}",
                "CREATE TABLE plant.owners (sensor int PRIMARY KEY, name text)",
                "CREATE FUNCTION plant.twice(x int) RETURNS NULL ON NULL INPUT RETURNS int LANGUAGE java AS 'return 2 * x;'")) {
            session.execute(statement);
        }
        PreparedStatement insert = session.prepare("INSERT INTO plant.readings (sensor, step, value, note, tags) VALUES (?, ?, ?, ?, ?)");
        PreparedStatement count = session.prepare("UPDATE plant.totals SET count = count + 1 WHERE sensor = ?");
        var pending = new ArrayDeque<ResultSetFuture>();
        for (int step = 0; step < READINGS; step++) {
            for (int sensor = 0; sensor < SENSORS; sensor++) {
                BigDecimal value = BigDecimal.valueOf((sensor * 7919L + step * 104729L) % 10_000, 2);
                pending.add(session.executeAsync(insert.bind(sensor, step, value, "né " + value, List.of(step, sensor))));
                if (step % 50 == 0) pending.add(session.executeAsync(count.bind(sensor)));
                while (pending.size() > IN_FLIGHT) pending.remove().getUninterruptibly();
            }
        }
        pending.forEach(ResultSetFuture::getUninterruptibly);
        session.execute("DELETE FROM plant.readings WHERE sensor = 3 AND step >= 100");
        for (String name : List.of("first", "second")) {
            session.execute("INSERT INTO plant.owners (sensor, name) VALUES (1, ?) IF NOT EXISTS", name);
        }
    }

    static void read(Session session) {
        var checksum = new CRC32();
        int rows = 0;
        for (Row row : session.execute("SELECT JSON * FROM plant.readings")) {
            checksum.update(row.getString(0).getBytes(java.nio.charset.StandardCharsets.UTF_8));
            rows++;
        }
        System.out.println("rows " + rows + "\nchecksum " + checksum.getValue());
        for (String query : List.of(
                "SELECT sum(count) FROM plant.totals",
                "SELECT name FROM plant.owners",
                "SELECT count(*), sum(value) FROM plant.readings WHERE value > 99.5",
                "SELECT max(plant.twice(step)) FROM plant.readings WHERE sensor = 3")) {
            System.out.println(session.execute(query).one());
        }
    }

    public static void main(String[] args) {
        var patient = new SocketOptions().setReadTimeoutMillis(0).setConnectTimeoutMillis(120_000);
        var builder = Cluster.builder().addContactPoint("127.0.0.1").withPort(Integer.parseInt(args[0]));
        try (Cluster cluster = builder.withoutMetrics().withSocketOptions(patient).build()) {
            if (args[1].equals("write")) write(cluster.connect());
            else read(cluster.connect());
        }
    }
}
