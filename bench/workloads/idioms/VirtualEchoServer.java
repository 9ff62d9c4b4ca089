// jdk: 21
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * A server on the loopback interface, with a virtual thread for each of 10,000 open connections. An iteration sends one
 * request on each, from a new virtual thread. The process needs a little over 20,000 file descriptors.
 */
public class VirtualEchoServer {
    static final int CONNECTIONS = Integer.getInteger("connections", 10_000);
    static final int MESSAGE = 64;
    static final List<Socket> CLIENTS = new ArrayList<>();

    static {
        try (ServerSocket server = new ServerSocket(0, 16, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < CONNECTIONS; i++) {
                CLIENTS.add(new Socket(server.getInetAddress(), server.getLocalPort()));
                Socket accepted = server.accept();
                Thread.startVirtualThread(() -> serve(accepted));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void serve(Socket socket) {
        try (socket) {
            OutputStream out = socket.getOutputStream();
            byte[] message = new byte[MESSAGE];
            while (socket.getInputStream().readNBytes(message, 0, MESSAGE) == MESSAGE) {
                for (int i = 1; i < MESSAGE; i++) {
                    message[i] += message[i - 1];
                }
                out.write(message);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static long request(Socket socket, int seed) throws IOException {
        byte[] message = new byte[MESSAGE];
        for (int i = 0; i < MESSAGE; i++) {
            message[i] = (byte) (seed * i + (seed >> 8));
        }
        socket.getOutputStream().write(message);
        new DataInputStream(socket.getInputStream()).readFully(message);
        return message[MESSAGE - 1] + 256L * message[MESSAGE / 2];
    }

    public static long run() throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Long>> answers = new ArrayList<>();
            for (Socket client : CLIENTS) {
                int seed = answers.size();
                answers.add(threads.submit(() -> request(client, seed)));
            }
            long checksum = 0;
            for (Future<Long> answer : answers) {
                checksum = checksum * 31 + answer.get();
            }
            return checksum;
        }
    }
}
