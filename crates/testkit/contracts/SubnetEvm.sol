// SPDX-License-Identifier: MIT
pragma solidity ^0.8.20;

// Stand-ins for native code and for the ICM messenger, with the same events and views. They have
// no constructors, so that their code can be put at the real addresses.

contract AllowList {
    event RoleSet(uint256 indexed role, address indexed account, address indexed sender, uint256 oldRole);

    mapping(address => uint256) public readAllowList;

    /// Gives a role as a genesis does, with no event.
    function seed(address account, uint256 role) external { readAllowList[account] = role; }

    function setNone(address account) external { set(account, 0); }
    function setEnabled(address account) external { set(account, 1); }
    function setAdmin(address account) external { set(account, 2); }
    function setManager(address account) external { set(account, 3); }

    function set(address account, uint256 role) private {
        uint256 own = readAllowList[msg.sender];
        uint256 old = readAllowList[account];
        require(own == 2 || (own == 3 && old < 2 && role < 2), "cannot modify allow list");
        readAllowList[account] = role;
        emit RoleSet(role, account, msg.sender, old);
    }

    function getFeeConfig() external pure returns (uint256[8] memory) {
        return [uint256(12_000_000), 2, 1_500_000_000, 60_000_000, 36, 0, 1_000_000, 200_000];
    }

    function areFeeRecipientsAllowed() external pure returns (bool) { return false; }
    function currentRewardAddress() external pure returns (address) { return address(1 << 152); }
}

interface Warp {
    function getBlockchainID() external view returns (bytes32);
}

contract Messenger {
    struct Fee { address token; uint256 amount; }
    struct Receipt { uint256 nonce; address relayer; }
    struct Order { bytes32 chain; address to; Fee fee; uint256 gasLimit; address[] relayers; bytes payload; }
    struct Message {
        uint256 nonce;
        address from;
        bytes32 chain;
        address to;
        uint256 gasLimit;
        address[] relayers;
        Receipt[] receipts;
        bytes payload;
    }

    event SendCrossChainMessage(bytes32 indexed id, bytes32 indexed chain, Message message, Fee fee);
    event ReceiveCrossChainMessage(bytes32 indexed id, bytes32 indexed chain, address indexed by, address payee, Message message);
    event MessageExecuted(bytes32 indexed id, bytes32 indexed chain);
    event MessageExecutionFailed(bytes32 indexed id, bytes32 indexed chain, Message message);

    uint256 private sent;
    mapping(bytes32 => bytes32) public getMessageHash;
    mapping(bytes32 => bool) public messageReceived;
    mapping(bytes32 => bytes32) public receivedFailedMessageHashes;

    function sendCrossChainMessage(Order memory order) external returns (bytes32 id) {
        Message memory message = Message(
            ++sent, msg.sender, order.chain, order.to, order.gasLimit, order.relayers, new Receipt[](0), order.payload
        );
        id = keccak256(abi.encode(address(this), here(), order.chain, sent));
        getMessageHash[id] = keccak256(abi.encode(message));
        emit SendCrossChainMessage(id, order.chain, message, order.fee);
    }

    /// What a relayer does, given the data of the event that sent the message.
    function relay(bytes32 source, bytes memory data) external {
        (Message memory message,) = abi.decode(data, (Message, Fee));
        bytes32 id = idOf(source, message);
        messageReceived[id] = true;
        emit ReceiveCrossChainMessage(id, source, msg.sender, msg.sender, message);
        if (run(source, message, message.gasLimit)) {
            emit MessageExecuted(id, source);
        } else {
            receivedFailedMessageHashes[id] = keccak256(abi.encode(message));
            emit MessageExecutionFailed(id, source, message);
        }
    }

    /// What a returning receipt does.
    function acknowledge(bytes32 id) external { delete getMessageHash[id]; }

    function retryMessageExecution(bytes32 source, Message memory message) external {
        bytes32 id = idOf(source, message);
        require(receivedFailedMessageHashes[id] == keccak256(abi.encode(message)), "no such failure");
        delete receivedFailedMessageHashes[id];
        emit MessageExecuted(id, source);
        require(run(source, message, gasleft()), "failed again");
    }

    function run(bytes32 source, Message memory message, uint256 limit) private returns (bool ok) {
        if (message.to.code.length == 0) return false;
        (ok,) = message.to.call{gas: limit}(
            abi.encodeWithSignature("receiveTeleporterMessage(bytes32,address,bytes)", source, message.from, message.payload)
        );
    }

    function idOf(bytes32 source, Message memory message) private view returns (bytes32) {
        return keccak256(abi.encode(address(this), source, here(), message.nonce));
    }

    function here() private view returns (bytes32) {
        return Warp(0x0200000000000000000000000000000000000005).getBlockchainID();
    }
}
