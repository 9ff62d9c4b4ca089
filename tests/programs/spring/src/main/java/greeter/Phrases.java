package greeter;

import org.springframework.stereotype.Service;

@Service
final class Phrases {
    String hello() {
        return "Hello";
    }
}
