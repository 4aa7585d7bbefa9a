import java.sql.*;
import java.util.Properties;

/** Logins over TLS: java -cp postgresql.jar JdbcLogin.java PORT CERTIFICATE */
public class JdbcLogin {
  public static void main(String[] args) {
    String[][] checks = {
      {"an admin defines a view", "ann", "annann", "CREATE VIEW v AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()", "done"},
      {"a reader reads it over TLS", "bo", "bobo", "SELECT current_user || ' ' || ssl FROM v", "bo true"},
      {"a reader's DDL is refused", "bo", "bobo", "DROP VIEW v", "42501"},
      {"a wrong password is refused", "bo", "annann", "TABLE v", "28P01"},
      {"an unknown user is refused alike", "eve", "annann", "TABLE v", "28P01"},
    };
    for (String[] check : checks) {
      Properties login = new Properties();
      login.put("user", check[1]);
      login.put("password", check[2]);
      login.put("sslmode", "verify-full");
      login.put("sslrootcert", args[1]);
      String got = outcome("jdbc:postgresql://127.0.0.1:" + args[0] + "/pail", login, check[3]);
      System.out.println(got.equals(check[4]) ? "ok " + check[0] : "FAIL " + check[0] + ": want " + check[4] + ", got " + got);
    }
  }

  /** The first value, or the SQLSTATE. */
  static String outcome(String url, Properties login, String sql) {
    try (Connection c = DriverManager.getConnection(url, login); Statement s = c.createStatement()) {
      return s.execute(sql) && s.getResultSet().next() ? s.getResultSet().getString(1) : "done";
    } catch (SQLException e) {
      return String.valueOf(e.getSQLState());
    }
  }
}
