import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** A javac that stays warm. Each line of input is its arguments, with tabs between; the answer is its errors. */
public final class Compile {
    private Compile() {}

    public static void main(String[] args) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            ByteArrayOutputStream errors = new ByteArrayOutputStream();
            boolean compiled = javac.run(null, errors, errors, line.split("\t")) == 0;
            System.out.println(compiled ? "" : errors.toString().replace('\n', '\t'));
        }
    }
}
