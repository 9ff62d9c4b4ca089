package greeter;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

@SpringBootApplication
@RestController
public class Application {
    private final Phrases phrases;

    public record Greeting(String text, int letters) {}

    Application(Phrases phrases) {
        this.phrases = phrases;
    }

    @GetMapping("/greet/{name}")
    Greeting greet(@PathVariable String name) {
        return new Greeting(phrases.hello() + ", " + name, name.length());
    }

    @GetMapping("/thread")
    String thread() {
        return Thread.currentThread().toString();
    }

    public static void main(String[] args) {
        SpringApplication.run(Application.class, args);
    }
}
