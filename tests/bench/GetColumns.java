import java.sql.*;

/** Prints how many columns the schema public has, and the least of four times to list them, in ms. Usage: GetColumns.java PORT */
public class GetColumns {
  public static void main(String[] args) throws SQLException {
    try (Connection c = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + args[0] + "/postgres?user=pail")) {
      long columns = 0, least = Long.MAX_VALUE;
      for (int run = 0; run < 4; run++) {
        long start = System.nanoTime();
        columns = 0;
        for (ResultSet r = c.getMetaData().getColumns(null, "public", "%", "%"); r.next(); ) columns++;
        least = Math.min(least, System.nanoTime() - start);
      }
      System.out.println(columns + " " + least / 1e6);
    }
  }
}
