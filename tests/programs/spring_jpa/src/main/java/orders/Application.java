package orders;

import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Each request stores a purchase, and answers with the latest ones of its item. */
@SpringBootApplication
@RestController
public class Application {
    private final Purchases purchases;

    Application(Purchases purchases) {
        this.purchases = purchases;
    }

    @GetMapping("/buy/{item}/{quantity}")
    List<Purchase> buy(@PathVariable String item, @PathVariable int quantity) {
        Purchase purchase = new Purchase();
        purchase.item = item;
        purchase.quantity = quantity;
        purchases.save(purchase);
        return purchases.findTop5ByItemOrderByIdDesc(item);
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Application.class, arguments);
    }
}
