// jdk: 21
import java.io.DataInputStream;
import java.io.DataOutputStream;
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
 * request on each, from a new virtual thread.
 *
 * <p>The clients are a second process of the same VM, so that each side needs only 10,000 file descriptors.
 */
public class VirtualEchoServer {
    static final int CONNECTIONS = 10_000;
    static final int MESSAGE = 64;
    static Process clients;

    static void start() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 4096, InetAddress.getLoopbackAddress())) {
            String vm = ProcessHandle.current().info().command().orElseThrow();
            String port = Integer.toString(server.getLocalPort());
            clients = new ProcessBuilder(vm, "-cp", System.getProperty("java.class.path"), "VirtualEchoServer$Clients", port)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
            server.setSoTimeout(60_000);
            for (int i = 0; i < CONNECTIONS; i++) {
                Socket accepted = server.accept();
                Thread.startVirtualThread(() -> serve(accepted));
            }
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

    static class Clients {
        static long request(Socket socket, int seed) throws IOException {
            byte[] message = new byte[MESSAGE];
            for (int i = 0; i < MESSAGE; i++) {
                message[i] = (byte) (seed * i + (seed >> 8));
            }
            socket.getOutputStream().write(message);
            new DataInputStream(socket.getInputStream()).readFully(message);
            return message[MESSAGE - 1] + 256L * message[MESSAGE / 2];
        }

        static long requestOnAll(List<Socket> sockets) throws Exception {
            try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                List<Future<Long>> answers = new ArrayList<>();
                for (Socket socket : sockets) {
                    int seed = answers.size();
                    answers.add(threads.submit(() -> request(socket, seed)));
                }
                long checksum = 0;
                for (Future<Long> answer : answers) {
                    checksum = checksum * 31 + answer.get();
                }
                return checksum;
            }
        }

        /** Answers each byte of its input with the checksum of one iteration, and ends with the server. */
        public static void main(String[] args) throws Exception {
            List<Socket> sockets = new ArrayList<>();
            for (int i = 0; i < CONNECTIONS; i++) {
                sockets.add(new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])));
            }
            DataOutputStream out = new DataOutputStream(System.out);
            while (System.in.read() >= 0) {
                out.writeLong(requestOnAll(sockets));
                out.flush();
            }
        }
    }

    public static long run() throws IOException {
        if (clients == null) {
            start();
        }
        clients.getOutputStream().write(0);
        clients.getOutputStream().flush();
        return new DataInputStream(clients.getInputStream()).readLong();
    }
}
