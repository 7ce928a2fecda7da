// Prints what javac's parser or java.util.Properties makes of each file named, one to a line.
import com.sun.source.util.JavacTask;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import javax.tools.*;

class Judge {
  public static void main(String[] paths) throws Exception {
    for (String path : paths) {
      String text = path.endsWith(".java") ? tree(path) : properties(path);
      System.out.println(Base64.getEncoder().encodeToString(text.getBytes(StandardCharsets.UTF_8)));
    }
  }

  static String tree(String path) throws Exception {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    var files = javac.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    DiagnosticListener<JavaFileObject> fail = fault -> { throw new Error(fault.toString()); };
    var task = javac.getTask(null, files, fail, null, null, files.getJavaFileObjects(path));
    return ((JavacTask) task).parse().iterator().next().toString();
  }

  static String properties(String path) throws Exception {
    Properties found = new Properties();
    found.load(Files.newBufferedReader(Path.of(path)));
    return new TreeMap<>(found).toString();
  }
}
