package greeter;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.when;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.client.TestRestTemplate;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
class ApplicationTest {
    @MockitoBean Phrases phrases;
    @Autowired TestRestTemplate client;
    @LocalServerPort int port;

    @Test
    void aRequestReachesTheMockedBean() {
        when(phrases.hello()).thenReturn("Welcome");
        var greeting = client.getForObject("http://127.0.0.1:" + port + "/greet/world", Application.Greeting.class);
        assertEquals(new Application.Greeting("Welcome, world", 5), greeting);
    }
}
